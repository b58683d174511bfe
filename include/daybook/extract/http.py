"""A JSON API, read a day at a time. Paging, retries and rate limits are those of dlt's REST client."""

from collections.abc import Iterator
from datetime import date
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa

from daybook.days import ONE_DAY, midnight
from daybook.errors import Blocked, NotYet, Refused
from daybook.extract import declared
from daybook.extract.landing import Landing, Request
from daybook.extract.spool import Spool
from daybook.files.delimited import BadFile
from daybook.files.reader import from_records, parse_json, to_types
from daybook.site import Site
from daybook.sources import Source, Table

MAX_PAGES = 100_000


def land(site: Site, source: Source, request: Request) -> str:
    """Every page is read before anything is written, so an error on a later one lands nothing."""
    client, read = _client(site, source), []
    for table in source.tables.values():
        spool = Spool(table.columns, set())
        for day in request.days:
            observed_at = declared.observe(site)
            rows = _read_day(site, client, source, table, day)
            declared.add_rows(spool, table, day, rows, observed_at, request.erased.get(table.name, []))
            read.append((Landing(site.lake, table, observed_at, request.is_scheduled), day, spool))
    return f"{sum(landing.days([day], spool) for landing, day, spool in read):,} rows"


def _client(site: Site, source: Source) -> Any:
    from dlt.sources.helpers.rest_client import RESTClient
    from dlt.sources.helpers.rest_client.auth import APIKeyAuth, BearerTokenAuth, HttpBasicAuth

    url, auth = source.url or "", None
    if source.auth:
        secret, user = site.secret_of(source.connection), urlsplit(site.url_of(source.connection)).username
        auth = {
            "bearer": lambda: BearerTokenAuth(secret),
            "basic": lambda: HttpBasicAuth(unquote(user or ""), secret),
            "api_key": lambda: APIKeyAuth(source.api_key_header, secret),
        }[source.auth]()
    client = RESTClient(url, auth=auth)
    send = client.session.send

    def send_to_this_api(prepared: Any, **options: Any) -> Any:
        # A next-page link or a redirect would otherwise carry the secret to any host that it names.
        if urlsplit(prepared.url)[:2] != urlsplit(url)[:2]:
            raise Blocked(f"{source.name} pointed to {urlsplit(prepared.url).hostname}, which is not its `url`.")
        return send(prepared, **options)

    client.session.send = send_to_this_api
    return client


def _read_day(site: Site, client: Any, source: Source, table: Table, day: date) -> pa.Table:
    import requests

    where, zone = f"{source.name} {table.path} for {day}", source.timezone or site.settings.timezone
    try:
        records = [record for page in _pages(site, client, table, day) for record in page]
        rows = to_types(
            from_records(records, list(table.columns)), declared.arrow_types(table), table.key, zone, table.spelling
        )
    except BadFile as error:
        raise Blocked(f"{where}{f', record {error.line}' if error.line else ''}: {error}.") from None
    except requests.HTTPError as error:
        status = error.response.status_code
        if status in (408, 429) or status >= 500:
            raise NotYet(f"{where} keeps answering {status}.") from None
        raise Blocked(
            f"{where} answered {status}. Check {source.file} and the Connection {source.connection}."
        ) from None
    # Pages shift as rows are added, so a record can come twice.
    return rows.take(declared.last_of_each_key(rows, table))


def _pages(site: Site, client: Any, table: Table, day: date) -> Iterator[list[Any]]:
    from dlt.common import jsonpath
    from dlt.sources.rest_api.config_setup import create_paginator

    zone = site.settings.timezone
    window = {"day": day, "start": midnight(day, zone).isoformat(), "end": midnight(day + ONE_DAY, zone).isoformat()}
    try:
        params = {name: value.format_map(window) for name, value in table.params.items()}
        numbers = {name: int(value) for name, value in table.paginator.items() if value.isdecimal()}
        paginator = create_paginator({name: value or None for name, value in table.paginator.items()} | numbers)
    except (KeyError, TypeError, ValueError) as error:
        raise Refused(
            f"Fix the params or the paginator of {table.name} in include/sources/{table.source}.yml: {error}"
        ) from None
    seen: set[str] = set()
    for page in client.paginate(table.path, params=params, paginator=paginator, data_selector=table.records):
        if page.response.url in seen or len(seen) >= MAX_PAGES:
            raise BadFile(None, "its pages never end. Check the table's `paginator`")
        seen.add(page.response.url)
        # Parsed again, because the client reads 0.1 as a float.
        found = jsonpath.find_values(table.records, parse_json(page.response.content.decode()))
        if len(found) != 1 or not isinstance(found[0], list):
            raise BadFile(None, f"a page has no list at `{table.records}`. Check the table's `records`")
        yield found[0]

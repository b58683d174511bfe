"""Asks an API for a day's records. Paging, retries and rate limits are those of dlt's REST client.

dlt takes a second to import, so it is only imported once an API is read.
"""

import logging
from collections.abc import Iterator
from datetime import date
from http import HTTPStatus
from json import JSONDecodeError
from typing import Any
from urllib.parse import unquote, urlsplit

from daybook.core.days import ONE_DAY, midnight
from daybook.core.errors import Blocked, NotYet, Refused
from daybook.core.site import Site
from daybook.core.sources import ApiTable, HttpSource
from daybook.extract.text.records import parse_json
from daybook.extract.text.texts import BadInput

MAX_PAGES = 100_000
WORTH_A_RETRY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class Client:
    """One API, with its login."""

    def __init__(self, site: Site, source: HttpSource) -> None:
        from dlt.sources.helpers.rest_client import RESTClient

        self.source = source
        self.zone = site.settings.timezone
        self._client = RESTClient(source.url, auth=_login(site, source))
        self._send = self._client.session.send
        self._client.session.send = self._send_to_this_api

    def describe(self, table: ApiTable, day: date) -> str:
        return f"{self.source.name} {table.path} for {day}"

    def pages(self, table: ApiTable, day: date) -> list[list[Any]]:
        """Each page's records. No error quotes a page, which may hold personal fields."""
        import requests

        # dlt logs whole pages.
        logging.getLogger("dlt").disabled = True
        try:
            return list(self._pages(table, day))
        except (ValueError, KeyError, TypeError) as error:
            cause = (
                "is not JSON"
                if isinstance(error, JSONDecodeError | requests.JSONDecodeError)
                else "does not fit the table's `paginator`"
            )
            raise BadInput(None, f"a page {cause}. Check {self.source.file}") from None
        except requests.HTTPError as error:
            status = error.response.status_code
            asked = self.describe(table, day)
            if status in WORTH_A_RETRY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
                raise NotYet(f"{asked} keeps answering {status}.") from None
            raise Blocked(
                f"{asked} answered {status}. Check {self.source.file} and the Connection {self.source.connection}."
            ) from None

    def _pages(self, table: ApiTable, day: date) -> Iterator[list[Any]]:
        from dlt.common import jsonpath

        try:
            params = self._params(table, day)
            paginator = _paginator(table)
        except (KeyError, TypeError, ValueError) as error:
            raise Refused(f"Fix the params or the paginator of {table.name} in {self.source.file}: {error}") from None
        seen: set[str] = set()
        for page in self._client.paginate(table.path, params=params, paginator=paginator, data_selector=table.records):
            if page.response.url in seen or len(seen) >= MAX_PAGES:
                raise BadInput(None, "its pages never end. Check the table's `paginator`")
            seen.add(page.response.url)
            # Parsed again, because the client reads 0.1 as a float.
            found = jsonpath.find_values(table.records, parse_json(page.response.content.decode()))
            if len(found) != 1 or not isinstance(found[0], list):
                raise BadInput(None, f"a page has no list at `{table.records}`. Check the table's `records`")
            yield found[0]

    def _params(self, table: ApiTable, day: date) -> dict[str, str]:
        start = midnight(day, self.zone).isoformat()
        end = midnight(day + ONE_DAY, self.zone).isoformat()
        return {name: value.format(day=day, start=start, end=end) for name, value in table.params.items()}

    def _send_to_this_api(self, prepared: Any, **options: Any) -> Any:
        """A next-page link or a redirect would otherwise carry the secret to any host that it names."""
        asked = urlsplit(prepared.url)
        own = urlsplit(self.source.url)
        if (asked.scheme, asked.netloc) != (own.scheme, own.netloc):
            raise Blocked(f"{self.source.name} pointed to {asked.hostname}, which is not its `url`.")
        return self._send(prepared, **options)


def _login(site: Site, source: HttpSource) -> Any:
    from dlt.sources.helpers.rest_client.auth import APIKeyAuth, BearerTokenAuth, HttpBasicAuth

    if not source.auth:
        return None
    secret = site.secret_of(source.connection)
    if source.auth == "bearer":
        return BearerTokenAuth(secret)
    if source.auth == "api_key":
        return APIKeyAuth(source.api_key_header, secret)
    user = urlsplit(site.url_of(source.connection)).username
    return HttpBasicAuth(unquote(user or ""), secret)


def _paginator(table: ApiTable) -> Any:
    from dlt.sources.rest_api.config_setup import create_paginator

    def typed(option: str) -> int | str | None:
        return int(option) if option.isdecimal() else option or None

    return create_paginator({name: typed(option) for name, option in table.paginator.items()})

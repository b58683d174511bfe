"""Checks, before the first run, what would otherwise go wrong in silence."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from secrets import randbelow, token_hex
from typing import Literal

import psycopg
from botocore.exceptions import BotoCoreError, ClientError

from daybook.errors import DaybookError
from daybook.extract import catalog
from daybook.postgres import Connection, connect, scalar, sql_file
from daybook.site import Site
from daybook.sources import Source

MIN_SERVER = 14
MAX_LAG_SECONDS = 300
LAGGING = "It is a replica that lags by over five minutes, or cannot show that it does not. Runs will wait for it."
POOLER = "A pooler stands in between, which breaks advisory locks and snapshots. Connect to Postgres directly."


@dataclass(frozen=True)
class Problem:
    severity: Literal["error", "warning"]
    message: str


def examine(site: Site) -> Iterator[tuple[str, list[Problem]]]:
    parts: dict[str, Callable[[], Iterator[Problem]]] = {
        "warehouse": partial(_warehouse, site),
        "lake": partial(_store, site, site.settings.lake_url),
        "reports": partial(_store, site, site.settings.reports_url),
        **{
            f"source {name}": partial(_source, site, each)
            for name, each in site.sources.items()
            if each.kind == "postgres"
        },
    }
    for name, check in parts.items():
        try:
            yield name, list(check())
        except (psycopg.Error, BotoCoreError, ClientError, DaybookError) as error:
            is_pooler = "startup parameter" in str(error)
            yield name, [Problem("error", POOLER if is_pooler else f"{str(error).strip()}\nCheck its Connection.")]


def _server(db: Connection) -> Iterator[Problem]:
    if db.info.server_version < MIN_SERVER * 10_000:
        yield Problem("error", f"Postgres {MIN_SERVER} or later is needed. Upgrade the server.")
    # A pooler makes up the process id that it tells its client.
    if scalar(db, "select pg_backend_pid()") != db.info.backend_pid:
        yield Problem("error", POOLER)


def _warehouse(site: Site) -> Iterator[Problem]:
    with site.warehouse() as db, site.warehouse() as other:
        yield from _server(db)
        lock = [randbelow(2**62)]
        if [scalar(each, "select pg_try_advisory_lock(%s)", lock) for each in (db, other)] != [True, False]:
            yield Problem("error", "Two connections took the same advisory lock. Connect to Postgres directly.")
        for privilege in ("create", "temporary"):
            if not scalar(db, "select has_database_privilege(current_database(), %s)", [privilege]):
                yield Problem("error", f"Run:  grant {privilege} on database {db.info.dbname} to {db.info.user}")
        if scalar(db, "select pg_is_in_recovery()"):
            yield Problem("error", "It is a replica. Point the Connection at the primary.")


def _store(site: Site, url: str) -> Iterator[Problem]:
    store, path = site.store(url), f"_doctor/{token_hex(8)}"
    try:
        created, again = (store.replace(path, io.BytesIO(b"x"), None) for _ in range(2))
        stale = store.replace(path, io.BytesIO(b"y"), f'"{"0" * 32}"')
        if not created or again or stale:
            yield Problem(
                "error",
                "It ignores conditional writes, so runs side by side could lose rows. Use an S3 that honours them.",
            )
        elif path not in store.etags(path) or store.read(path) != b"x":
            yield Problem(
                "error", "It does not list or return what was just written. Use an S3 with strong consistency."
            )
    finally:
        store.delete(path)


def _source(site: Site, source: Source) -> Iterator[Problem]:
    with connect(site.url_of(source.connection)) as db:
        yield from _server(db)
        recent = scalar(db, "select now() - make_interval(secs => %s)", [MAX_LAG_SECONDS])
        if not scalar(db, sql_file("replica_has_reached", instant=recent)):
            yield Problem("warning", LAGGING)
        found = {(each.schema, each.name): each for each in db.execute(sql_file("source_tables"))}
        for table in source.tables.values():
            name, seen = ".".join(table.origin), found.get(table.origin)
            if not seen or set(table.columns) - set(seen.readable):
                yield Problem(
                    "error",
                    f"Not every listed column of {name} can be read. Run:  grant select on {name} to {db.info.user}",
                )
                continue
            catalog.checked_types(db, table)
            if seen.hides_rows:
                yield Problem(
                    "warning",
                    f"Row security may hide rows of {name}, which would count as deleted. Give the role bypassrls.",
                )
            for cursor in table.cursors:
                if cursor not in seen.indexed:
                    yield Problem(
                        "warning", f"Each run scans {name}. Run:  create index concurrently on {name} ({cursor})"
                    )
        if any(each.is_writable for each in found.values()):
            yield Problem("warning", f"{db.info.user} can write to the source. Use a role that only reads.")

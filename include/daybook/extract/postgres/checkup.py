"""What `daybook doctor` checks in a Postgres source."""

from collections.abc import Iterator

from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, scalar
from daybook.core.problems import Problem, postgres_problems
from daybook.core.sources import DatabaseTable, PostgresSource
from daybook.extract.database.catalog import CatalogTable, checked_types, scans
from daybook.extract.postgres import guarantees, replica
from daybook.extract.postgres.catalog import PostgresCatalog

MAX_LAG_SECONDS = 300
LAGGING = "It is a replica that lags by over five minutes, or cannot show that it does not. Runs will wait for it."


def problems(db: Connection, source: PostgresSource) -> Iterator[Problem]:
    yield from postgres_problems(db)
    recent = scalar(db, "select now() - make_interval(secs => %s)", [MAX_LAG_SECONDS])
    if not replica.has_reached(db, recent):
        yield Problem("warning", LAGGING)
    found = {(each.schema, each.name): each for each in PostgresCatalog(db).tables()}
    for table in source.tables.values():
        yield from _table_problems(db, table, found.get(table.origin))
    if any(each.is_writable and not each.is_view for each in found.values()):
        yield Problem("warning", f"{db.info.user} can write to the source. Use a role that only reads.")


def _table_problems(db: Connection, table: DatabaseTable, found: CatalogTable | None) -> Iterator[Problem]:
    name = ".".join(table.origin)
    if not found or set(table.columns) - set(found.readable):
        grant = f"grant select on {name} to {db.info.user}"
        yield Problem("error", f"Not every listed column of {name} can be read. Run:  {grant}")
        return
    checked_types(PostgresCatalog(db).stored_types(table.origin), table)
    try:
        guarantees.require_every_row(db, table)
    except Blocked as error:
        yield Problem("error", str(error))
    yield from scans(table, found, "create index concurrently on {table} ({column})")

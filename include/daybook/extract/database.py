"""A Postgres source: every table from one snapshot."""

from datetime import date
from functools import partial

from daybook import ledger, raw
from daybook.days import ONE_DAY, Days, midnight
from daybook.extract.compare import differing_keys
from daybook.extract.landing import Landing, Request
from daybook.extract.snapshot import Snapshot, snapshot
from daybook.postgres import Connection
from daybook.site import Site
from daybook.sources import Source, Table
from daybook.threads import map_ahead

TABLES_AT_ONCE = 2


def unfilled_tables(db: Connection, source: Source) -> set[str]:
    """The tables with a newly listed column, whose history has yet to be read."""
    return {name for name, table in source.tables.items() if source.kind == "postgres" and raw.is_unfilled(db, table)}


def land(site: Site, source: Source, request: Request) -> str:
    lake, days = site.lake, request.days
    with site.warehouse() as db:
        landed, unfilled = ledger.loaded_days(db, source.name), unfilled_tables(db, source)
    until = midnight(max(days or landed) + ONE_DAY, site.settings.timezone)
    with snapshot(site, source, until, request.erased) as view:

        def land_table(table: Table) -> int:
            landing, rows = Landing(lake, table, view.observed_at, request.is_scheduled), 0
            if keys := request.blocking.get(table.name):
                rows += landing.repair(view.read_keys(table, keys))
            # With no cursor, only a comparison can tell what has changed.
            if table.name in unfilled or (days and not table.cursors):
                rows += land_differences(site, view, table, landed)
            if days:
                spool = view.read_days(table, Days(days[0], days[-1]))
                rows += landing.days(days, spool, partial(view.read_keys, table))
            return rows

        rows = sum(map_ahead(land_table, source.tables.values(), TABLES_AT_ONCE))
    for name in unfilled:
        with ledger.locked(site, "extract") as db:
            raw.mark_filled(db, source.tables[name])
    again = sum(map(len, request.blocking.values()))
    news = (
        f"\n{name} has a new column, {column}, which is not copied. List it under columns or left_out in {source.file}."
        for name, columns in view.unlisted.items()
        for column in columns
    )
    return f"{rows:,} rows" + f", of which {again:,} were blocking and read again" * bool(again) + "".join(news)


def land_differences(site: Site, view: Snapshot, table: Table, landed: set[date]) -> int:
    """Land a repair or a tombstone for each row on which the source and raw disagree."""
    landing = Landing(site.lake, table, view.observed_at)
    parts = enumerate(differing_keys(site, view, table, landed), 1)
    return sum(landing.repair(view.read_keys(table, keys), part) for part, keys in parts)

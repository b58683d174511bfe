"""Finds what is new in days that have been read before their end, so that no row is stored twice."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack
from datetime import date

from daybook.core.days import Days
from daybook.core.postgres import definitions, names, sql, sql_file
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable
from daybook.extract.database import hashes
from daybook.extract.database.snapshot import Snapshot
from daybook.ledger import loads


def keys_by_day(
    site: Site, snapshot: Snapshot, table: DatabaseTable, days: Collection[date], ending: Collection[date]
) -> dict[date | None, list[str]]:
    """The keys of each day's rows that raw does not have as they are. Under None, those that have left these days.

    A day that is `ending` also gets the rows that raw has only from elsewhere, so that its object holds all of its own.
    """
    key = names(table.key)
    with site.warehouse() as warehouse, ExitStack() as stack:
        types = hashes.common_types(warehouse, snapshot, table)
        source, relation = stack.enter_context(snapshot.in_postgres(table, types, Days(min(days), max(days))))
        key_types = definitions({column: types[column] for column in table.key})
        warehouse.execute(sql("create temp table theirs ({key}, _hash bigint, _day date)", key=key_types))
        for day in days:
            in_day = snapshot.window(table, Days(day, day)).contains()
            parts = {"key": key, "hash": hashes.of_row(types), "table": relation}
            rows = sql(
                "select {key}, {hash}, {day}::date from {table} t where {in_day}", day=day, in_day=in_day, **parts
            )
            hashes.pipe(source, rows, warehouse, "theirs")

        query = sql_file(
            __file__,
            "new_keys.sql",
            key=key,
            their_key=names(table.key, "theirs"),
            own_key=names(table.key, "own"),
            columns=hashes.raw_columns_as(warehouse, table, types),
            hash=hashes.of_row(types),
            raw=table.raw,
            versions=table.versions,
            first_load=loads.first_load_of(warehouse, table.source, days),
            days=list(days),
            ending=list(ending),
        )
        # The block ranges of these days' loads are few, which the statistics cannot know.
        warehouse.execute("set enable_seqscan = off")
        found: dict[date | None, list[str]] = defaultdict(list)
        for day, each in warehouse.execute(query):
            found[day].append(each)
    return found

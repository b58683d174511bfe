"""Finds what is new among rows that have been read before, so that no row is stored twice."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import date

from daybook.core.days import Days
from daybook.core.postgres import Connection, definitions, names, sql, sql_file
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable
from daybook.extract.database import hashes
from daybook.extract.database.snapshot import Snapshot
from daybook.extract.database.window import Window
from daybook.ledger import loads

KeysByDay = dict[date | None, list[str]]


def keys_by_day(
    site: Site, snapshot: Snapshot, table: DatabaseTable, days: Collection[date], ending: Collection[date]
) -> KeysByDay:
    """The keys of each day's rows that raw does not have as they are. Under None, those that have left these days.

    A day that is `ending` also gets the rows that raw has only from elsewhere, so that its object holds all of its own.
    """
    whole = snapshot.window(table, Days(min(days), max(days)))
    with site.warehouse() as db:
        _fetch_checksums(db, snapshot, whole, {day: snapshot.window(table, Days(day, day)) for day in days})
        return _new_keys(db, snapshot, table, days, ending)


def stray_keys(site: Site, snapshot: Snapshot, table: DatabaseTable) -> list[str]:
    """Of the rows whose cursors are all null or after today, those that raw does not have as they are."""
    beyond = replace(snapshot.window(table, Days(snapshot.today, snapshot.today)), is_beyond=True)
    with site.warehouse() as db:
        has_any = _fetch_checksums(db, snapshot, beyond, {None: beyond})
        return _new_keys(db, snapshot, table, [], [])[None] if has_any else []


def _fetch_checksums(db: Connection, snapshot: Snapshot, whole: Window, parts: Mapping[date | None, Window]) -> int:
    """Into the warehouse's table `theirs`. Returns their number."""
    table = whole.table
    types = hashes.common_types(db, snapshot, table)
    key_types = definitions({column: types[column] for column in table.key})
    db.execute(sql("create temp table theirs ({key}, _hash bigint, _day date)", key=key_types))
    count = 0
    with snapshot.in_postgres(table, types, whole) as (source, relation):
        for day, window in parts.items():
            rows = sql(
                "select {key}, {hash}, {day}::date from {table} t where {wanted}",
                key=names(table.key),
                hash=hashes.of_row(types),
                day=day,
                table=relation,
                wanted=window.contains(),
            )
            count += hashes.pipe(source, rows, db, "theirs")
    return count


def _new_keys(
    db: Connection, snapshot: Snapshot, table: DatabaseTable, days: Collection[date], ending: Collection[date]
) -> KeysByDay:
    types = hashes.common_types(db, snapshot, table)
    query = sql_file(
        __file__,
        "new_keys.sql",
        key=names(table.key),
        their_key=names(table.key, "theirs"),
        own_key=names(table.key, "own"),
        columns=hashes.raw_columns_as(db, table, types),
        hash=hashes.of_row(types),
        raw=table.raw,
        versions=table.versions,
        first_load=loads.first_load_of(db, table.source, days),
        days=list(days),
        ending=list(ending),
    )
    # The block ranges of these days' loads are few, which the statistics cannot know.
    db.execute("set enable_seqscan = off")
    found: KeysByDay = defaultdict(list)
    for day, each in db.execute(query):
        found[day].append(each)
    return found

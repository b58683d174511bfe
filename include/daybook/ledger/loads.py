"""Loads, and the lake's objects and batches that each one took."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

from psycopg.types.json import Jsonb

from daybook.core.postgres import Connection, pairs, records, scalar, scalars, sql_file
from daybook.core.sources import Source, Table


@dataclass(frozen=True)
class LoadedBatch:
    """What one snapshot of the source added to one lake object. `day` is None for rows that were read by key."""

    path: str
    observed_at: datetime
    source: str
    table_name: str
    day: date | None
    load_id: int
    lake_rows: int
    source_rows: int
    source_sums: dict[str, str]
    is_scheduled: bool
    files: list[str]
    is_open: bool
    unchanged_rows: int


def last_load(db: Connection) -> int:
    return int(scalar(db, "select coalesce(max(load_id), 0) from daybook.loads"))


def next_load(db: Connection) -> int:
    load_id = last_load(db) + 1
    add_load(db, load_id)
    return load_id


def add_load(db: Connection, load_id: int) -> None:
    db.execute("insert into daybook.loads values (%s) on conflict do nothing", [load_id])


def loaded_etags(db: Connection, paths: list[str]) -> dict[str, str]:
    """For each of these objects, its ETag when it was last loaded whole."""
    return pairs(db, "select path, etag from daybook.objects where path = any(%s)", [paths])


def record_etags(db: Connection, etags: dict[str, str]) -> None:
    query = """
        insert into daybook.objects select * from unnest(%s::text[], %s::text[])
        on conflict (path) do update set etag = excluded.etag
    """
    db.execute(query, [list(etags), list(etags.values())])


def loaded_batches(db: Connection, paths: list[str]) -> set[tuple[str, datetime]]:
    """The batches of these objects that raw holds, each by its path and its time."""
    return set(db.execute("select path, observed_at from daybook.batches where path = any(%s)", [paths]))


def record_batches(db: Connection, batches: Iterable[LoadedBatch]) -> None:
    with db.cursor().copy("copy daybook.batches from stdin") as copy:
        for batch in batches:
            columns = vars(batch) | {"source_sums": Jsonb(batch.source_sums)}
            copy.write_row(list(columns.values()))


def assign(db: Connection, batches: list[tuple[str, datetime]], load_id: int) -> None:
    """For a restore, which has loaded at once what earlier loads took."""
    query = """
        update daybook.batches set load_id = %s
        where (path, observed_at) in (select * from unnest(%s::text[], %s::timestamptz[]))
    """
    db.execute(query, [load_id, [path for path, _ in batches], [at for _, at in batches]])


def catch_up_clock(db: Connection, observed_at: datetime) -> None:
    """A new warehouse must not give a snapshot an earlier time than one that the lake has."""
    db.execute("update daybook.observations set latest = %(at)s where latest < %(at)s", {"at": observed_at})


def unread_days(db: Connection, table: Table) -> set[date]:
    """The days that its source has loaded without it, because it was listed later."""
    query = """
        select day from daybook.batches where source = %s and day is not null and not is_open
        group by day having not bool_or(table_name = %s)
    """
    return set(scalars(db, query, [table.source, table.name]))


def days_only_begun(db: Connection, source: str) -> dict[str, set[date]]:
    """For each table, the days of which every batch is from before the day's end."""
    query = """
        select table_name, array_agg(day) from (
            select table_name, day from daybook.batches where source = %s group by 1, 2 having bool_and(is_open)
        ) as begun
        group by table_name
    """
    return {table: set(days) for table, days in db.execute(query, [source])}


def first_load_of(db: Connection, source: str, days: Iterable[date]) -> int | None:
    query = "select min(load_id) from daybook.batches where source = %s and day = any(%s::date[])"
    load_id: int | None = scalar(db, query, [source, list(days)])
    return load_id


def set_start_date(db: Connection, day: date) -> None:
    db.execute(
        "update daybook.calendar set start_date = %(day)s where start_date is distinct from %(day)s", {"day": day}
    )


def unread_days_by_table(db: Connection, source: Source) -> dict[str, set[date]]:
    """Of the tables that have any."""
    return {name: days for name, table in source.tables.items() if (days := unread_days(db, table))}


def batches_between(db: Connection, after: int, mark: int) -> list[LoadedBatch]:
    """The batches of the loads above `after`, up to `mark`."""
    query = "select * from daybook.batches where load_id > %s and load_id <= %s order by load_id, path"
    return records(db, LoadedBatch, query, [after, mark])


def sources(db: Connection) -> list[str]:
    """All that have a batch, whether the project still lists them or not."""
    return scalars(db, "select distinct source from daybook.batches")


def rows_loaded(db: Connection, after: int = 0) -> int:
    return int(scalar(db, "select coalesce(sum(lake_rows), 0) from daybook.batches where load_id > %s", [after]))


def files_read(db: Connection, table: Table) -> dict[date, list[str]]:
    """For each day, the versions of the dropped files that it was last read from."""
    query = "select day, files from daybook.batches where (source, table_name) = (%s, %s) order by observed_at"
    return pairs(db, query, [table.source, table.name])


def daily_volumes(db: Connection, source: str, limit: int) -> list[tuple[date, int]]:
    """The rows that the source held for each of the latest days, oldest first."""
    latest = db.execute(sql_file(__file__, "daily_volumes.sql", source=source, limit=limit))
    return sorted(latest)

"""Finds the rows on which a Postgres table and raw disagree."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from psycopg.sql import SQL, Composable, Identifier

from daybook import ledger, pgtypes, raw
from daybook.days import ONE_DAY, Days, day_of, ranges
from daybook.extract.snapshot import Snapshot
from daybook.extract.window import Window
from daybook.lake import arrow
from daybook.postgres import Connection, column_types, definitions, joined, names, sql, sql_file
from daybook.site import Site
from daybook.sources import Table

BUCKETS = 16_384
KEYS_PER_OBJECT = 100_000


def differing_keys(site: Site, view: Snapshot, table: Table, landed: set[date]) -> Iterator[list[str]]:
    """Compare checksums of buckets of keys, then of the rows in the buckets that differ."""
    skipped = _skipped(view, table, landed)
    with view.connection() as source, site.warehouse() as warehouse, ThreadPoolExecutor(1) as beside:
        present = column_types(warehouse, table.raw) or raw.ensure(warehouse, table, table.columns)
        types = {name: pgtypes.common(present.get(name, each), each) for name, each in view.types[table.name].items()}
        key_types = {column: types[column] for column in table.key}
        warehouse.execute(sql("create temp table skipped ({key})", key=definitions(key_types)))
        warehouse.execute(sql("create temp table theirs ({key}, _hash bigint)", key=definitions(key_types)))
        parts = {"key": names(table.key), "table": view.relation(table, types), "skipped": skipped}
        _pipe(source, sql("select {key} from {table} t where {skipped}", **parts), warehouse, "skipped")

        theirs = _hashed(sql("select * from {table} t where {skipped} is not true", **parts), table, types)
        ours = _hashed(_raw_rows(warehouse, table, types), table, types)
        sums = "select _bucket, count(*), bit_xor(_hash) from {rows} r group by 1"
        their_sums = beside.submit(lambda: set(source.execute(sql(sums, rows=theirs))))
        buckets = list({row[0] for row in set(warehouse.execute(sql(sums, rows=ours))) ^ their_sums.result()})
        if not buckets:
            return
        chosen = "select {key}, _hash from {rows} r where _bucket = any({buckets}::int[])"
        _pipe(source, sql(chosen, key=parts["key"], rows=theirs, buckets=buckets), warehouse, "theirs")
        ours = sql(chosen, key=parts["key"], rows=ours, buckets=buckets)
        with warehouse.transaction(), warehouse.cursor("differing") as cursor:
            cursor.execute(sql_file("differing_keys", key=parts["key"], ours=ours))
            while rows := cursor.fetchmany(KEYS_PER_OBJECT):
                yield [row[0] for row in rows]


def _skipped(view: Snapshot, table: Table, landed: set[date]) -> Composable:
    """Rows that a daily run has yet to bring: those touched in the open day, and those of no landed day."""

    def contains(days: Days) -> Composable:
        return Window(view.settings, view.source, table, days).contains()

    today = day_of(view.observed_at, view.settings.timezone)
    pending = ranges(day for day in Days(view.settings.start_date, today) if day not in landed)
    return sql(
        "({open} or (({pending}) and ({landed}) is not true))",
        open=contains(Days(today, today)),
        pending=joined(map(contains, [*pending, Days(today, date.max - 2 * ONE_DAY)]), " or "),
        landed=joined(map(contains, ranges(landed)), " or ") if landed else False,
    )


def _raw_rows(db: Connection, table: Table, types: dict[str, str]) -> Composable:
    """Raw's current rows in these types, less the skipped ones. A column that raw still lacks is null."""
    present = column_types(db, table.raw)
    columns = (
        sql(
            "{value}::{type} as {name}",
            value=Identifier(name) if name in present else None,
            type=SQL(type_),
            name=Identifier(name),
        )
        for name, type_ in types.items()
    )
    return sql(
        "select * from (select {columns} from {current} c where not _deleted) r"
        " where not exists (select from skipped s where ({skipped_key}) = ({key}))",
        columns=joined(columns),
        current=raw.current(table, ledger.last_load(db)),
        skipped_key=names(table.key, "s"),
        key=names(table.key, "r"),
    )


def _hashed(rows: Composable, table: Table, types: dict[str, str]) -> Composable:
    def value(name: str) -> Composable:
        # The hash of a numeric ignores its sign, and some types have no hash at all.
        if pgtypes.is_numeric(types[name]):
            return sql("numeric_send({name})", name=Identifier(name))
        return Identifier(name) if arrow.native_type(types[name]) else sql("{name}::text", name=Identifier(name))

    return sql(
        "(select {key}, hash_record(row({key_values})) & {mask} as _bucket,"
        " hash_record_extended(row({values}), 0) as _hash from ({rows}) r)",
        key=names(table.key),
        key_values=joined(map(value, table.key)),
        mask=BUCKETS - 1,
        values=joined(map(value, types)),
        rows=rows,
    )


def _pipe(source: Connection, query: Composable, warehouse: Connection, target: str) -> None:
    with (
        source.cursor().copy(sql("copy ({query}) to stdout", query=query)) as reader,
        warehouse.cursor().copy(sql("copy {target} from stdin", target=Identifier(target))) as writer,
    ):
        for data in reader:
            writer.write(data)
    warehouse.execute(sql("analyze {target}", target=Identifier(target)))

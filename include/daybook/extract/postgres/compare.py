"""Finds the rows on which a Postgres table and raw disagree."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import date

from psycopg.sql import Composable, Identifier

from daybook.core import pgtypes
from daybook.core.days import ONE_DAY, Days, day_of, gaps, ranges
from daybook.core.postgres import Connection, cast, column_types, definitions, joined, names, sql, sql_file
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable
from daybook.extract.postgres.snapshot import Snapshot
from daybook.lake import arrow
from daybook.warehouse import raw

BUCKETS = 16_384
# The hash of a float's 0 is the seed, and that of a null is 0.
SEED = 0x5EED_DA7B_00C5_EED1
KEYS_PER_OBJECT = 100_000


def differing_keys(site: Site, snapshot: Snapshot, table: DatabaseTable, loaded: set[date]) -> Iterator[list[str]]:
    """Compare checksums of buckets of keys, then of the rows in the buckets that differ."""
    key = names(table.key)
    with snapshot.connection() as source, site.warehouse() as warehouse:
        types = _common_types(warehouse, snapshot, table)
        key_types = definitions({column: types[column] for column in table.key})
        warehouse.execute(sql("create temp table skipped ({key})", key=key_types))
        warehouse.execute(sql("create temp table theirs ({key}, _hash bigint)", key=key_types))

        parts = {"key": key, "table": snapshot.relation(table, types), "skipped": _skipped(snapshot, table, loaded)}
        _pipe(source, sql("select {key} from {table} t where {skipped}", **parts), warehouse, "skipped")
        theirs = _hashed(sql("select * from {table} t where {skipped} is not true", **parts), table, types)
        ours = _hashed(_raw_rows(warehouse, table, types), table, types)

        buckets = _differing_buckets(source, theirs, warehouse, ours)
        if not buckets:
            return
        in_buckets = "select {key}, _hash from {rows} r where _bucket = any({buckets}::int[])"
        _pipe(source, sql(in_buckets, key=key, rows=theirs, buckets=buckets), warehouse, "theirs")
        ours = sql(in_buckets, key=key, rows=ours, buckets=buckets)
        with warehouse.transaction(), warehouse.cursor("differing") as cursor:
            cursor.execute(sql_file(__file__, "differing_keys.sql", key=key, ours=ours))
            while rows := cursor.fetchmany(KEYS_PER_OBJECT):
                yield [row[0] for row in rows]


def _common_types(warehouse: Connection, snapshot: Snapshot, table: DatabaseTable) -> dict[str, str]:
    """For each column, a type that holds the values of both sides."""
    in_raw = column_types(warehouse, table.raw) or raw.ensure(warehouse, table, table.columns)
    return {name: pgtypes.common(in_raw.get(name, type_), type_) for name, type_ in snapshot.types[table.name].items()}


def _differing_buckets(source: Connection, theirs: Composable, warehouse: Connection, ours: Composable) -> list[int]:
    def checksums(db: Connection, rows: Composable) -> set[tuple[int, int, int]]:
        return set(db.execute(sql("select _bucket, count(*), bit_xor(_hash) from {rows} r group by 1", rows=rows)))

    with ThreadPoolExecutor(1) as beside:
        at_source = beside.submit(checksums, source, theirs)
        unequal = checksums(warehouse, ours) ^ at_source.result()
    return list({bucket for bucket, _, _ in unequal})


def _skipped(snapshot: Snapshot, table: DatabaseTable, loaded: set[date]) -> Composable:
    """Rows that a daily run has yet to bring: those touched in the open day, and those of no loaded day.

    A row that is dated later than tomorrow is not left to wait for its day, which may be decades away.
    """

    def in_any(spans: list[Days]) -> Composable:
        tests = [snapshot.window(table, days).contains() for days in spans]
        return joined(tests, " or ") if tests else sql("false")

    today = day_of(snapshot.observed_at, snapshot.settings.timezone)
    return sql(
        "({open} or (({pending}) and ({loaded}) is not true))",
        open=in_any([Days(today, today)]),
        pending=in_any([*gaps(snapshot.settings, loaded, today), Days(today, today + ONE_DAY)]),
        loaded=in_any(ranges(loaded)),
    )


def _raw_rows(db: Connection, table: DatabaseTable, types: dict[str, str]) -> Composable:
    """Raw's current rows in these types, less the skipped ones. A column that raw still lacks is null."""
    present = column_types(db, table.raw)
    columns = []
    for name, type_ in types.items():
        value = Identifier(name) if name in present else None
        columns.append(sql("{value} as {name}", value=cast(value, type_), name=Identifier(name)))
    return sql(
        "select * from (select {columns} from {current} c) r"
        " where not exists (select from skipped s where ({skipped_key}) = ({key}))",
        columns=joined(columns),
        current=raw.at_source(table, [name for name in types if name in present]),
        skipped_key=names(table.key, "s"),
        key=names(table.key, "r"),
    )


def _hashed(rows: Composable, table: DatabaseTable, types: dict[str, str]) -> Composable:
    def value(name: str) -> Composable:
        # The hash of a numeric ignores its sign, and some types have no hash at all.
        if pgtypes.is_numeric(types[name]):
            return sql("numeric_send({name})", name=Identifier(name))
        if arrow.native_type(types[name]) and types[name] != "text":
            return Identifier(name)
        # The hash of a text depends on the database's encoding and the column's collation.
        return sql("convert_to({name}::text, 'UTF8')", name=Identifier(name))

    return sql(
        "(select {key}, hash_record(row({key_values})) & {mask} as _bucket,"
        " hash_record_extended(row({values}), {seed}) as _hash from ({rows}) r)",
        key=names(table.key),
        key_values=joined(map(value, table.key)),
        mask=BUCKETS - 1,
        seed=SEED,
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

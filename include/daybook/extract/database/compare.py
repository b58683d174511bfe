"""Finds the rows on which a table of the source and raw disagree."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date

from psycopg.sql import Composable

from daybook.core.days import ONE_DAY, Days, gaps, ranges
from daybook.core.postgres import Connection, column_types, definitions, joined, names, sql, sql_file
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable
from daybook.extract.database import hashes
from daybook.extract.database.snapshot import KEYS_AT_ONCE, Snapshot
from daybook.warehouse import raw

BUCKETS = 16_384


@dataclass
class Comparison:
    """Of one table, but for the rows that only a day which has not been run would bring."""

    site: Site
    snapshot: Snapshot
    table: DatabaseTable
    loaded: set[date]
    # How many those are, once the keys have been asked for.
    skipped: int = 0

    def differing_keys(self) -> Iterator[list[str]]:
        """Compare checksums of buckets of keys, then of the rows in the buckets that differ."""
        table = self.table
        key = names(table.key)
        with self.site.warehouse() as warehouse, ExitStack() as stack:
            types = hashes.common_types(warehouse, self.snapshot, table)
            source, relation = stack.enter_context(self.snapshot.in_postgres(table, types))
            key_types = definitions({column: types[column] for column in table.key})
            warehouse.execute(sql("create temp table skipped ({key})", key=key_types))
            warehouse.execute(sql("create temp table theirs ({key}, _hash bigint)", key=key_types))

            parts = {"key": key, "table": relation, "skipped": self._is_skipped()}
            waiting = sql("select {key} from {table} t where {skipped}", **parts)
            self.skipped = hashes.pipe(source, waiting, warehouse, "skipped")
            servers = source, warehouse
            kept = "select * from {table} t where {skipped} is not true" if self.skipped else "select * from {table} t"
            theirs = _hashed(sql(kept, **parts), table, types, *servers)
            ours = _hashed(_raw_rows(warehouse, table, types, self.skipped), table, types, *servers)

            buckets = _differing_buckets(source, theirs, warehouse, ours)
            if not buckets:
                return
            in_buckets = "select {key}, _hash from {rows} r where _bucket = any({buckets}::int[])"
            hashes.pipe(source, sql(in_buckets, key=key, rows=theirs, buckets=buckets), warehouse, "theirs")
            ours = sql(in_buckets, key=key, rows=ours, buckets=buckets)
            with warehouse.transaction(), warehouse.cursor("differing") as cursor:
                cursor.execute(sql_file(__file__, "differing_keys.sql", key=key, ours=ours))
                while rows := cursor.fetchmany(KEYS_AT_ONCE):
                    yield [row[0] for row in rows]

    def _is_skipped(self) -> Composable:
        """Once yesterday is loaded, today is no longer waited for. Nor is any day after tomorrow."""

        def in_any(spans: list[Days]) -> Composable:
            tests = [self.snapshot.window(self.table, days).contains() for days in spans]
            return joined(tests, " or ") if tests else sql("false")

        today = self.snapshot.today
        is_up_to_date = today - ONE_DAY in self.loaded
        pending = gaps(self.snapshot.settings, self.loaded, today - ONE_DAY if is_up_to_date else today + ONE_DAY)
        read = ranges({*self.loaded, today} if is_up_to_date else self.loaded)
        return sql("(({pending}) and ({read}) is not true)", pending=in_any(pending), read=in_any(read))


def _differing_buckets(source: Connection, theirs: Composable, warehouse: Connection, ours: Composable) -> list[int]:
    def checksums(db: Connection, rows: Composable) -> set[tuple[int, int, int]]:
        return set(db.execute(sql("select _bucket, count(*), bit_xor(_hash) from {rows} r group by 1", rows=rows)))

    with ThreadPoolExecutor(1) as beside:
        at_source = beside.submit(checksums, source, theirs)
        unequal = checksums(warehouse, ours) ^ at_source.result()
    return list({bucket for bucket, _, _ in unequal})


def _raw_rows(db: Connection, table: DatabaseTable, types: dict[str, str], skipped: int) -> Composable:
    """Raw's current rows in these types, less the skipped ones."""
    present = column_types(db, table.raw)
    current = raw.at_source(table, [name for name in types if name in present])
    rows = sql("select {columns} from {current} c", columns=hashes.raw_columns_as(db, table, types), current=current)
    if not skipped:
        return rows
    unskipped = "select * from ({rows}) r where not exists (select from skipped s where ({skipped_key}) = ({key}))"
    return sql(unskipped, rows=rows, skipped_key=names(table.key, "s"), key=names(table.key, "r"))


def _hashed(rows: Composable, table: DatabaseTable, types: dict[str, str], *servers: Connection) -> Composable:
    return sql(
        "(select {key}, ({key_hash} & {mask})::int as _bucket, {hash} as _hash from ({rows}) r)",
        key=names(table.key),
        key_hash=hashes.of_many_rows({name: types[name] for name in table.key}, *servers),
        mask=BUCKETS - 1,
        hash=hashes.of_many_rows(types, *servers),
        rows=rows,
    )

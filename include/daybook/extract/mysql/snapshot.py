"""Reads tables from one snapshot of MySQL. It cannot share one, so all is read on one connection, in turn."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from psycopg.sql import Composable, Identifier
from pyarrow import csv

from daybook.core import pgtypes, postgres
from daybook.core.days import Days
from daybook.core.errors import Blocked
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable, MySqlSource
from daybook.core.totals import Totals
from daybook.extract.database.catalog import checked_types, unsound_key
from daybook.extract.database.snapshot import Snapshot
from daybook.extract.database.window import Window
from daybook.extract.mysql import driver_internals
from daybook.extract.mysql.catalog import MySqlCatalog
from daybook.extract.mysql.connecting import Connection, connect, quoted, rows
from daybook.extract.protocol import Keys
from daybook.extract.spool import Spool
from daybook.lake import arrow
from daybook.ledger import locks

KEYS_A_QUERY = 2000
SHOWN_KEYS = 10
COPY = Identifier("pg_temp", "source_rows")


class MySqlSnapshot(Snapshot):
    """`db` is inside the snapshot's transaction."""

    def __init__(self, site: Site, source: MySqlSource, db: Connection, observed_at: datetime, erased: Keys) -> None:
        super().__init__(site, source, observed_at, erased)
        self.db = db
        catalog = MySqlCatalog(db)
        tables = source.tables
        self.columns = {name: catalog.columns(table.origin) for name, table in tables.items()}
        self.own_columns = {name: list(columns) for name, columns in self.columns.items()}
        self.types = {name: checked_types(catalog.stored_types(table.origin), table) for name, table in tables.items()}
        for table in tables.values():
            if not any(set(key) <= set(table.key) for key in catalog.unique_keys(table.origin)):
                self._require_sound_key(table)

    def read_days(self, table: DatabaseTable, days: Days) -> Spool:
        spool = Spool(self.types[table.name])
        if table.cursors:
            window = self.window(table, days)
            for batch in self._batches(table, self._contains(window)):
                for day, part in window.split(batch, [batch[cursor] for cursor in table.cursors]):
                    spool.add(day, part)
            spool.totals = self._count(table, window)
        return spool

    def read_keys(self, table: DatabaseTable, keys: list[str]) -> Spool:
        spool = Spool(self.types[table.name])
        for start in range(0, len(keys), KEYS_A_QUERY):
            wanted = arrow.keys_as_rows(keys[start : start + KEYS_A_QUERY], table.key, spool.schema)
            found = pa.Table.from_batches(self._batches(table, self._has_key(table, wanted)), spool.schema)
            # Under the source's collation, a key that has changed its case is still found. Its old form is gone.
            kept = found.join(wanted, table.key, join_type="left semi", use_threads=False)
            gone = wanted.join(found.select(table.key), table.key, join_type="left anti", use_threads=False)
            for batch in [*kept.to_batches(), *(self._marked(each, spool.schema, True) for each in gone.to_batches())]:
                spool.add(None, arrow.conform(batch, spool.schema))
                sums = {name: pc.sum(batch[name], min_count=0).as_py() for name in self._summed(table)}
                spool.totals[None].add(Totals(len(batch), sums))
        return spool

    @contextmanager
    def in_postgres(
        self, table: DatabaseTable, types: dict[str, str], window: Window | None = None
    ) -> Iterator[tuple[postgres.Connection, Composable]]:
        """The two databases share no checksum, so the rows are copied into a temporary table of the warehouse."""
        wanted = self._contains(window) if window else "true"
        with self.site.warehouse() as db:
            db.execute(postgres.sql("create table {it} ({columns})", it=COPY, columns=postgres.definitions(types)))
            with db.cursor().copy(postgres.sql("copy {it} from stdin csv", it=COPY)) as copy:
                for batch in self._batches(table, wanted):
                    text = io.BytesIO()
                    csv.write_csv(batch.select(list(types)), text, csv.WriteOptions(include_header=False))
                    copy.write(text.getvalue())
            yield db, COPY

    def _batches(self, table: DatabaseTable, wanted: str) -> Iterator[pa.RecordBatch]:
        """The server makes each row one line of CSV, because the driver is slow for each value that it is given."""
        types = self.types[table.name]
        fields = ", ',', ".join(self.columns[table.name][name].field for name in types)
        query = f"select cast(concat({fields}, ',\\n') as binary) from {quoted(*table.origin)} where {wanted}"
        text = bytearray()
        with closing(driver_internals.values(self.db, query)) as parts:
            for lines in parts:
                if None in lines:
                    raise Blocked(
                        f"A row of {table.origin_name} is larger than the source's max_allowed_packet. Raise that."
                    )
                text += b"".join(filter(None, lines))
                if len(text) >= arrow.CHUNK_BYTES:
                    yield self._parsed(table, text)
                    text = bytearray()
        if text:
            yield self._parsed(table, text)

    def _parsed(self, table: DatabaseTable, text: bytearray) -> pa.RecordBatch:
        types = self.types[table.name]
        schema = arrow.schema_of(types)
        reading = csv.ReadOptions(column_names=[*types, arrow.DELETED], block_size=len(text) + 1, use_threads=False)
        as_text = csv.ConvertOptions(
            column_types=dict.fromkeys(types, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        texts = csv.read_csv(pa.py_buffer(text), reading, csv.ParseOptions(newlines_in_values=True), as_text)
        columns = {}
        for name in types:
            try:
                columns[name] = texts[name].combine_chunks().cast(schema.field(name).type)
            except pa.ArrowInvalid:
                problem = f"{table.origin_name}.{name} has a value that is no {types[name]}, such as 2026-00-00."
                raise Blocked(f"{problem} Mend it, or read that table through a view.") from None
        batch = self._marked(pa.RecordBatch.from_pydict(columns), schema, is_deleted=False)
        return arrow.without_personal(batch, table, self.erased.get(table.name, []))

    def _marked(self, batch: pa.RecordBatch, schema: pa.Schema, is_deleted: bool) -> pa.RecordBatch:
        batch = batch.append_column(arrow.DELETED, arrow.constant(is_deleted, pa.bool_(), len(batch)))
        batch = batch.append_column(arrow.OBSERVED_AT, arrow.constant(self.observed_at, arrow.INSTANT, len(batch)))
        return arrow.conform(batch, schema)

    def _count(self, table: DatabaseTable, window: Window) -> dict[date | None, Totals]:
        """The source's own totals for each day."""
        summed = self._summed(table)
        places = [self._place(window, cursor) for cursor in table.cursors]
        figures = ["count(*)", *(f"coalesce(sum({quoted(name)} + 0), 0)" for name in summed)]
        groups = ", ".join(str(number) for number, _ in enumerate(places, 1))
        query = f"select {', '.join([*places, *figures])} from {quoted(*table.origin)} where {self._contains(window)}"
        days = list(window.days)
        totals: dict[date | None, Totals] = defaultdict(Totals)
        for row in rows(self.db, f"{query} group by {groups}"):
            count, *sums = row[len(places) :]
            for place in set(row[: len(places)]) & set(range(1, len(days) + 1)):
                totals[days[place - 1]].add(Totals(count, dict(zip(summed, sums, strict=True))))
        return totals

    def _place(self, window: Window, cursor: str) -> str:
        """The position of its day among the window's, counted from 1."""
        starts = (f"to_seconds({self._literal(start)})" if start else "0" for start in window.starts(cursor))
        return f"interval(to_seconds({quoted(cursor)}), {', '.join(starts)})"

    def _summed(self, table: DatabaseTable) -> list[str]:
        """The sum of a wider column may not fit any decimal of MySQL's."""
        return [name for name in table.summed_columns if pgtypes.is_plain(self.types[table.name][name])]

    def _contains(self, window: Window) -> str:
        if window.is_beyond:
            ends = {quoted(cursor): self._literal(window.starts(cursor)[-1]) for cursor in window.table.cursors}
            # A date of zeros is read as a null.
            later = "({0} is null or {0} = 0 or {0} >= {1})"
            return " and ".join(later.format(cursor, end) for cursor, end in ends.items())
        tests = []
        for cursor in window.table.cursors:
            start, *_, end = window.starts(cursor)
            before_end = f"{quoted(cursor)} < {self._literal(end)}"
            tests.append(f"{quoted(cursor)} >= {self._literal(start)} and {before_end}" if start else before_end)
        return f"({' or '.join(tests) or 'false'})"

    def _has_key(self, table: DatabaseTable, wanted: pa.Table) -> str:
        types = self.types[table.name]
        keys = (
            ", ".join(self._literal(_as_mysql(row[name], types[name])) for name in table.key)
            for row in wanted.to_pylist()
        )
        return f"({', '.join(map(quoted, table.key))}) in ({', '.join(f'({key})' for key in keys)})"

    def _literal(self, value: Any) -> str:
        is_instant = isinstance(value, datetime) and value.tzinfo
        return str(self.db.escape(value.astimezone(UTC).replace(tzinfo=None) if is_instant else value))

    def _require_sound_key(self, table: DatabaseTable) -> None:
        """Keys that differ only in their case are two."""
        columns = list(map(quoted, table.key))
        is_null = " or ".join(f"{each} is null" for each in columns)
        exact = ", ".join(f"cast({each} as binary)" for each in columns)
        query = (
            f"select min(concat_ws(',', {', '.join(columns)})), max({is_null}) as is_null from {quoted(*table.origin)}"
            f" group by {exact} having count(*) > 1 or is_null limit {SHOWN_KEYS}"
        )
        if found := rows(self.db, query):
            raise unsound_key(table, None if any(is_null for _, is_null in found) else [str(key) for key, _ in found])


def _as_mysql(value: Any, type_: str) -> Any:
    """A key's value, which Arrow holds as Postgres's text if it has no type for it."""
    if type_ == "bytea":
        return bytes.fromhex(value.removeprefix("\\x"))
    return Decimal(value) if pgtypes.is_numeric(type_) else value


@contextmanager
def open_snapshot(site: Site, source: MySqlSource, erased: Keys) -> Iterator[MySqlSnapshot]:
    with connect(site.url_of(source.connection)) as db:
        rows(db, "set session transaction isolation level repeatable read")
        with locks.observation(site) as observed_at:
            rows(db, "start transaction with consistent snapshot, read only")
        yield MySqlSnapshot(site, source, db, observed_at, erased)

"""Reads tables from one snapshot of a Postgres source, as Arrow batches."""

import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date, datetime

import adbc_driver_postgresql.dbapi as adbc
import pyarrow as pa
from psycopg.sql import SQL, Composable, Identifier

from daybook import ledger, pgtypes
from daybook.days import Days
from daybook.errors import NotYet
from daybook.extract import catalog
from daybook.extract.spool import Spool, Totals
from daybook.extract.window import Window
from daybook.lake import arrow
from daybook.postgres import (
    Connection,
    column_types,
    connect,
    conninfo,
    definitions,
    joined,
    names,
    scalar,
    sql,
    sql_file,
)
from daybook.site import Site
from daybook.sources import Source, Table
from daybook.threads import read_ahead

BEGIN = "begin isolation level repeatable read read only"
# Arrow has no infinite date, and Python none beyond these.
IS_FINITE = "min({name}) >= '0001-01-02' and max({name}) <= '9999-12-31 23:59:59.999999'"
CLAMPED = (
    "case when {name} < '0001-01-02' then '0001-01-02' when {name} > '9999-12-31' then '9999-12-31' else {name} end"
)


class Snapshot:
    """The source as it was at `observed_at`. Any number of threads can read it, each on a connection of its own."""

    def __init__(
        self, site: Site, source: Source, db: Connection, name: str, observed_at: datetime, erased: dict[str, list[str]]
    ) -> None:
        self.settings = site.settings
        self.source = source
        self.url = site.url_of(source.connection)
        self.join = [BEGIN, sql("set transaction snapshot {name}", name=name).as_string()]
        self.observed_at = observed_at
        self.types = {name: catalog.checked_types(db, table) for name, table in source.tables.items()}
        self.erased = erased
        self._natural = {name: column_types(db, Identifier(*table.origin)) for name, table in source.tables.items()}
        self.unlisted = {
            name: [column for column in self._natural[name] if column not in (*table.columns, *table.left_out)]
            for name, table in source.tables.items()
        }

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with connect(self.url) as db:
            db.execute("; ".join(self.join))
            yield db

    def relation(self, table: Table, types: dict[str, str] | None = None) -> Composable:
        """The table's listed columns in the types that raw keeps them in, less what has been erased."""
        natural, erased, columns = self._natural[table.name], self.erased.get(table.name), []
        for name, type_ in (types or self.types[table.name]).items():
            value: Composable = Identifier(name)
            if natural[name] != type_:
                value = sql("{value}::{type}", value=value, type=SQL(type_))
            if erased and name in table.personal:
                key = {column: self.types[table.name][column] for column in table.key}
                value = sql(
                    "(case when ({key}) not in (select * from json_to_recordset({keys}) as k({types}))"
                    " then {value} end)::{type}",
                    key=joined(
                        sql("{name}::{type}", name=Identifier(name), type=SQL(each)) for name, each in key.items()
                    ),
                    keys=f"[{','.join(erased)}]",
                    types=definitions(key),
                    value=value,
                    type=SQL(type_),
                )
            columns.append(sql("{value} as {name}", value=value, name=Identifier(name)))
        return sql("(select {columns} from {origin})", columns=joined(columns), origin=Identifier(*table.origin))

    def read_days(self, table: Table, days: Days) -> Spool:
        """One scan for all the days. A row goes to each day that one of its cursors falls in."""
        window = Window(self.settings, self.source, table, days)
        rows = sql("(select * from {table} t where {wanted})", table=self.relation(table), wanted=window.contains())
        return self._read(table, rows, window)

    def read_keys(self, table: Table, keys: list[str]) -> Spool:
        """The rows with these keys, given as JSON objects, and a tombstone for each that is gone."""
        types = self.types[table.name]
        rows = sql(
            "(select {columns}, t.{first} is null as _deleted"
            " from json_to_recordset({keys}) as k({key_types}) left join {table} t using ({key}))",
            columns=names(types),
            first=Identifier(table.key[0]),
            keys=f"[{','.join(keys)}]",
            key_types=definitions({column: types[column] for column in table.key}),
            table=self.relation(table),
            key=names(table.key),
        )
        return self._read(table, rows, None)

    def _read(self, table: Table, rows: Composable, window: Window | None) -> Spool:
        """With no window, `rows` were asked for by key, and have the column _deleted."""
        types = self.types[table.name]
        with ThreadPoolExecutor(1) as beside:
            counting = beside.submit(self._count, table, rows, window)
            spool = None
            # Only the count can tell whether a NaN or an infinity lurks. They are rare, so read on without waiting.
            with suppress(pa.ArrowInvalid):
                spool = self._scan(Spool(types, set()), rows, window)
            totals, as_text = counting.result()
        if as_text or not spool:
            spool = self._scan(Spool(types, as_text), rows, window)
        spool.totals = totals
        return spool

    def _scan(self, spool: Spool, rows: Composable, window: Window | None) -> Spool:
        columns = {
            name: sql(
                "{name}" if _is_read_natively(spool.schema.field(name)) else "{name}::text", name=Identifier(name)
            )
            for name in (*spool.types, *([] if window else [arrow.DELETED]))
        }
        # A cursor that is read as text is read once more, as a time by which to place its row.
        cursors = {
            name: f"_time_{number}" if name in spool.as_text else name
            for number, name in enumerate(window.table.cursors if window else ())
        }
        columns |= {alias: sql(CLAMPED, name=Identifier(name)) for name, alias in cursors.items() if alias != name}
        query = sql("select {columns} from {rows} r", columns=joined(columns.values()), rows=rows)
        for batch in self._batches(query):
            values = dict(zip(columns, batch.columns, strict=True))
            values.setdefault(arrow.DELETED, arrow.constant(False, pa.bool_(), len(batch)))
            values[arrow.OBSERVED_AT] = arrow.constant(self.observed_at, arrow.INSTANT, len(batch))
            typed = arrow.conform(pa.RecordBatch.from_pydict(values), spool.schema)
            parts = window.split(typed, [values[alias] for alias in cursors.values()]) if window else [(None, typed)]
            for day, part in parts:
                spool.add(day, part)
        return spool

    def _batches(self, query: Composable) -> Iterator[pa.RecordBatch]:
        with adbc.connect(conninfo(self.url), autocommit=True) as db, db.cursor() as cursor:
            # A parallel scan would only hand every row from process to process once more.
            for statement in (*self.join, "set local max_parallel_workers_per_gather = 0"):
                cursor.executescript(statement)
            cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(arrow.CHUNK_BYTES)})
            cursor.execute(query.as_string())
            yield from read_ahead(iter(cursor.fetch_record_batch()))

    def _count(
        self, table: Table, rows: Composable, window: Window | None
    ) -> tuple[dict[date | None, Totals], set[str]]:
        """The source's own totals for each day, and the columns with values that only text can hold."""
        times = [name for name, type_ in self.types[table.name].items() if type_ in pgtypes.TIMES]
        days, positions = ([*window.days], window.positions()) if window else ([None], [])
        query = sql(
            "select count(*), array[{sums}]::numeric[], array[{finite}]::boolean[], {places} from {rows} r"
            " group by {groups}",
            sums=joined(sql("coalesce(sum({name}), 0)", name=Identifier(name)) for name in table.money),
            finite=joined(sql(IS_FINITE, name=Identifier(name)) for name in times),
            places=joined(positions) if positions else 1,
            rows=rows,
            groups=joined(SQL(str(4 + each)) for each in range(len(positions) or 1)),
        )
        totals: dict[date | None, Totals] = defaultdict(Totals)
        as_text: set[str] = set()
        with self.connection() as db:
            for count, sums, finite, *places in db.execute(query):
                money = dict(zip(table.money, sums, strict=True))
                as_text |= {name for name, total in money.items() if not total.is_finite()}
                as_text |= {name for name, is_finite in zip(times, finite, strict=True) if is_finite is False}
                for place in set(places):
                    if 1 <= place <= len(days):
                        totals[days[place - 1]].add(Totals(count, money))
        return totals, as_text


def _is_read_natively(field: pa.Field) -> bool:
    return field.type != pa.string() and not pa.types.is_decimal(field.type)


@contextmanager
def snapshot(site: Site, source: Source, complete_until: datetime, erased: dict[str, list[str]]) -> Iterator[Snapshot]:
    """Open a snapshot that holds every commit made before `complete_until`."""
    with connect(site.url_of(source.connection)) as db:
        _wait_for_replica(db, source, complete_until, site.settings.replica_wait_seconds)
        with site.warehouse() as warehouse, ledger.observation(warehouse) as observed_at:
            db.execute(BEGIN)
            name = scalar(db, "select pg_export_snapshot()")
        db.execute("set local idle_in_transaction_session_timeout = 0")
        yield Snapshot(site, source, db, name, observed_at, erased)


def _wait_for_replica(db: Connection, source: Source, instant: datetime, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not scalar(db, sql_file("replica_has_reached", instant=instant)):
        if time.monotonic() >= deadline:
            raise NotYet(
                f"The source {source.name} is a replica that has not reached {instant}. Check its replication. "
                "If the primary is idle, grant pg_read_all_stats to the reading role, so that Daybook can tell."
            )
        time.sleep(0.5)

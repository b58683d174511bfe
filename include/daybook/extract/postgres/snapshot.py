"""Reads tables from one snapshot of a Postgres source, as Arrow batches."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import date, datetime
from functools import partial

import pyarrow as pa
from psycopg.sql import SQL, Composable, Identifier

from daybook.core import pgtypes
from daybook.core.days import ONE_DAY, Days, midnight
from daybook.core.pool import Pool
from daybook.core.postgres import (
    Connection,
    cast,
    column_types,
    connect,
    conninfo,
    definitions,
    joined,
    names,
    options,
    scalar,
    scalars,
    sql,
)
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable, PostgresSource
from daybook.core.totals import Totals
from daybook.extract.database.catalog import checked_types
from daybook.extract.database.snapshot import KEYS_AT_ONCE, Snapshot, in_parts
from daybook.extract.database.window import Window
from daybook.extract.postgres import guarantees, replica
from daybook.extract.postgres.catalog import PostgresCatalog
from daybook.extract.protocol import Keys
from daybook.extract.spool import Spool
from daybook.lake import arrow
from daybook.ledger import locks
from daybook.warehouse import arrow_rows

BEGIN = "begin isolation level repeatable read read only"
# Arrow has no infinite date, and Python none beyond these.
IS_FINITE = "min({name}) >= '0001-01-02' and max({name}) <= '9999-12-31 23:59:59.999999'"
CLAMPED = (
    "case when {name} < '0001-01-02' then '0001-01-02' when {name} > '9999-12-31' then '9999-12-31' else {name} end"
)
# In the query that counts, the days of a row's cursors start at this column.
FIRST_POSITION_COLUMN = 4
# A key that has gone is given as it was asked for. One that is there may be spelled otherwise, as 1.00 for 1.0.
AS_FOUND = "coalesce(t.{name}, k.{name}) as {name}"
RESPELLED = ("money", "bpchar")


class PostgresSnapshot(Snapshot):
    """Any number of threads can read it, each on a connection of its own."""

    tables_at_once = 2

    def __init__(
        self,
        site: Site,
        source: PostgresSource,
        db: Connection,
        name: str,
        observed_at: datetime,
        erased: Keys,
        until_closed: ExitStack,
    ) -> None:
        super().__init__(site, source, observed_at, erased)
        catalog = PostgresCatalog(db)
        tables = source.tables
        self.types = {name: checked_types(catalog.stored_types(table.origin), table) for name, table in tables.items()}
        for table in tables.values():
            guarantees.require_every_row(db, table)
        self._unsound = {name for name, table in tables.items() if not guarantees.has_sound_key(db, table)}
        self._own_types = {name: column_types(db, Identifier(*table.origin)) for name, table in tables.items()}
        self.own_columns = {name: list(types) for name, types in self._own_types.items()}
        self._url = site.url_of(source.connection)
        self._joining = [BEGIN, sql("set transaction snapshot {name}", name=name).as_string()]
        self._counters = Pool(until_closed, self.connection)
        self._readers = Pool(until_closed, partial(arrow_rows.reader, conninfo(self._url, options(db)), self._joining))

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        with connect(self._url) as db:
            db.execute("; ".join(self._joining))
            yield db

    @contextmanager
    def in_postgres(
        self, table: DatabaseTable, types: dict[str, str], window: Window | None = None
    ) -> Iterator[tuple[Connection, Composable]]:
        self.require_sound_key(table, window.contains() if window else sql("true"))
        with self.connection() as db:
            yield db, self.relation(table, types)

    def relation(self, table: DatabaseTable, types: dict[str, str] | None = None) -> Composable:
        """The table's listed columns in the types that raw keeps them in, less what has been erased."""
        columns = []
        for name, type_ in (types or self.types[table.name]).items():
            value: Composable = Identifier(name)
            if self._own_types[table.name][name] != type_:
                value = cast(value, type_)
            if name in table.personal and self.erased.get(table.name):
                value = cast(self._unless_erased(table, value), type_)
            columns.append(sql("{value} as {name}", value=value, name=Identifier(name)))
        return sql("(select {columns} from {origin})", columns=joined(columns), origin=Identifier(*table.origin))

    def require_sound_key(self, table: DatabaseTable, wanted: Composable) -> None:
        if table.name in self._unsound:
            with self.connection() as db:
                guarantees.require_sound_key(db, table, self.relation(table), wanted)

    def read_days(self, table: DatabaseTable, days: Days) -> Spool:
        window = self.window(table, days)
        self.require_sound_key(table, window.contains())
        rows = sql("(select * from {table} t where {wanted})", table=self.relation(table), wanted=window.contains())
        return self._read(table, rows, window)

    def read_keys(self, table: DatabaseTable, keys: list[str]) -> Spool:
        wanted = sql("({key}) in (select * from {keys})", key=names(table.key), keys=self._as_rows(table, keys))
        self.require_sound_key(table, wanted)
        types = self.types[table.name]
        # Under the source's collation, a key that has changed its case would still be found.
        texts = [name for name in table.key if types[name] == "text"]
        same = [sql("t.{name} = k.{name}", name=Identifier(name)) for name in table.key]
        same += [sql('t.{name} collate "C" = k.{name}', name=Identifier(name)) for name in texts]
        rows = sql(
            "(select {columns}, t.{first} is null as _deleted from {keys} left join {table} t on {same_key})",
            columns=joined(sql(AS_FOUND if name in table.key else "t.{name}", name=Identifier(name)) for name in types),
            first=Identifier(table.key[0]),
            keys=self._as_rows(table, keys),
            table=self.relation(table),
            same_key=joined(same, " and "),
        )
        return self._read(table, rows, window=None)

    def sort_keys(self, table: DatabaseTable, keys: list[str], spans: list[Days]) -> tuple[list[str], list[str]]:
        if not (keys and spans):
            return [], keys
        inside: set[int] = set()
        with self.connection() as db:
            for number, part in enumerate(in_parts(keys)):
                query = sql(
                    "select _place - 1 + {first} from rows from (json_to_recordset({array}) as ({types}))"
                    " with ordinality as k({key}, _place) join {table} t using ({key}) where {in_days}",
                    first=number * KEYS_AT_ONCE,
                    array=f"[{','.join(part)}]",
                    types=definitions(self._key_types(table)),
                    key=names(table.key),
                    table=self.relation(table),
                    in_days=joined((self.window(table, days).contains() for days in spans), " or "),
                )
                inside.update(scalars(db, query))
        return [keys[place] for place in sorted(inside)], [key for place, key in enumerate(keys) if place not in inside]

    def as_stored(self, table: DatabaseTable, keys: list[str]) -> list[str]:
        """Keys as the log spells them, in raw's spelling. Only money and padded text differ."""
        with self.connection() as db:
            base_types = PostgresCatalog(db).base_types(table.origin)
            stored = self._key_types(table)
            spelled = {name: base_types[name] if base_types[name] in RESPELLED else stored[name] for name in stored}
            if spelled == stored:
                return keys
            values = (
                sql("{it} as {name}", it=cast(Identifier(name), stored[name]), name=Identifier(name)) for name in stored
            )
            query = sql(
                "select to_jsonb(keys)::text"
                " from (select distinct {values} from json_to_recordset({array}) as k({types})) as keys",
                values=joined(values),
                array=f"[{','.join(keys)}]",
                types=definitions(spelled),
            )
            return scalars(db, query)

    def _key_types(self, table: DatabaseTable) -> dict[str, str]:
        return {column: self.types[table.name][column] for column in table.key}

    def _as_rows(self, table: DatabaseTable, keys: list[str]) -> Composable:
        array = f"[{','.join(keys)}]"
        return sql("json_to_recordset({array}) as k({types})", array=array, types=definitions(self._key_types(table)))

    def _unless_erased(self, table: DatabaseTable, value: Composable) -> Composable:
        return sql(
            "(case when ({key}) not in (select * from {erased}) then {value} end)",
            key=joined(cast(Identifier(name), type_) for name, type_ in self._key_types(table).items()),
            erased=self._as_rows(table, self.erased[table.name]),
            value=value,
        )

    def _read(self, table: DatabaseTable, rows: Composable, window: Window | None) -> Spool:
        """With no window, `rows` were asked for by key, and have the column _deleted."""
        types = self.types[table.name]
        with ThreadPoolExecutor(1) as beside:
            counting = beside.submit(self._count, table, rows, window)
            spool = None
            # Only the count can tell whether a NaN or an infinity lurks. They are rare, so read on without waiting.
            with suppress(pa.ArrowInvalid):
                spool = self._scan(Spool(types), rows, window)
            totals, as_text = counting.result()
        if as_text or not spool:
            spool = self._scan(Spool(types, as_text), rows, window)
        spool.totals = totals
        return spool

    def _scan(self, spool: Spool, rows: Composable, window: Window | None) -> Spool:
        columns = {name: _as_read(spool.schema.field(name)) for name in spool.types}
        if not window:
            columns[arrow.DELETED] = Identifier(arrow.DELETED)
        cursors = list(window.table.cursors) if window else []
        for number, cursor in enumerate(cursors):
            # A cursor that is read as text is read once more, as a time by which to place its row.
            if cursor in spool.as_text:
                cursors[number] = f"_time_{number}"
                columns[cursors[number]] = sql(CLAMPED, name=Identifier(cursor))

        query = sql("select {columns} from {rows} r", columns=joined(columns.values()), rows=rows)
        for batch in self._batches(query):
            values = dict(zip(columns, batch.columns, strict=True))
            values.setdefault(arrow.DELETED, arrow.constant(False, pa.bool_(), len(batch)))
            values[arrow.OBSERVED_AT] = arrow.constant(self.observed_at, arrow.INSTANT, len(batch))
            typed = arrow.conform(pa.RecordBatch.from_pydict(values), spool.schema)
            if not window:
                spool.add(None, typed)
                continue
            for day, part in window.split(typed, [values[cursor] for cursor in cursors]):
                spool.add(day, part)
        return spool

    def _batches(self, query: Composable) -> Iterator[pa.RecordBatch]:
        with self._readers.borrow() as db:
            yield from arrow_rows.read(db, query)

    def _count(
        self, table: DatabaseTable, rows: Composable, window: Window | None
    ) -> tuple[dict[date | None, Totals], set[str]]:
        """The source's own totals for each day, and the columns with values that only text can hold."""
        times = [name for name, type_ in self.types[table.name].items() if type_ in pgtypes.TIMES]
        days: list[date | None] = list(window.days) if window else [None]
        positions = window.positions() if window and table.cursors else [SQL("1")]
        query = sql(
            "select count(*), array[{sums}]::numeric[], array[{finite}]::boolean[], {positions}"
            " from {rows} r group by {groups}",
            sums=joined(sql("coalesce(sum({name}), 0)", name=Identifier(name)) for name in table.summed_columns),
            finite=joined(sql(IS_FINITE, name=Identifier(name)) for name in times),
            positions=joined(positions),
            rows=rows,
            groups=joined(SQL(str(FIRST_POSITION_COLUMN + offset)) for offset in range(len(positions))),
        )
        totals: dict[date | None, Totals] = defaultdict(Totals)
        as_text: set[str] = set()
        with self._counters.borrow() as db:
            for count, sums, finite, *places in db.execute(query):
                by_column = dict(zip(table.summed_columns, sums, strict=True))
                as_text |= {name for name, total in by_column.items() if not total.is_finite()}
                as_text |= {name for name, is_finite in zip(times, finite, strict=True) if is_finite is False}
                for place in set(places):
                    if 1 <= place <= len(days):
                        totals[days[place - 1]].add(Totals(count, by_column))
        return totals, as_text


def _as_read(field: pa.Field) -> Composable:
    """The driver's own reading is only trusted for the types that it gives exactly."""
    if field.type == pa.string() or pa.types.is_decimal(field.type):
        return cast(Identifier(field.name), "text")
    return Identifier(field.name)


@contextmanager
def open_snapshot(site: Site, source: PostgresSource, last_day: date, erased: Keys) -> Iterator[PostgresSnapshot]:
    """A snapshot that holds every commit made up to the end of `last_day`."""
    end = midnight(last_day + ONE_DAY, site.settings.timezone)
    with connect(site.url_of(source.connection)) as db, ExitStack() as until_closed:
        replica.wait_for(db, source.name, end, site.settings.replica_wait_seconds)
        with locks.observation(site) as observed_at:
            db.execute(BEGIN)
            name = scalar(db, "select pg_export_snapshot()")
        yield PostgresSnapshot(site, source, db, name, observed_at, erased, until_closed)

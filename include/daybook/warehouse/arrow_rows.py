"""Rows between Postgres and Arrow, with no Python object for each."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import adbc_driver_postgresql.dbapi as adbc
import pyarrow as pa
from psycopg.sql import Composable, Identifier
from pyarrow import csv

from daybook.core.postgres import Connection, names, sql
from daybook.core.threads import read_ahead

BATCH_BYTES = 8 << 20


@contextmanager
def reader(conninfo: str, first: Iterable[str] = ()) -> Iterator[adbc.Connection]:
    """A connection to `read` on, which has run the statements in `first`."""
    with adbc.connect(conninfo, autocommit=True) as db:
        with db.cursor() as cursor:
            # A parallel scan would only hand every row from process to process once more.
            for statement in (*first, "set max_parallel_workers_per_gather = 0"):
                cursor.executescript(statement)
        yield db


def read(db: adbc.Connection, query: Composable) -> Iterator[pa.RecordBatch]:
    with db.cursor() as cursor:
        cursor.adbc_statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(BATCH_BYTES)})
        cursor.execute(query.as_string())
        yield from read_ahead(iter(cursor.fetch_record_batch()))


def write(db: Connection, table: Identifier, columns: list[str], batches: Iterable[pa.RecordBatch]) -> None:
    statement = sql("copy {table} ({columns}) from stdin csv", table=table, columns=names(columns))
    with db.cursor().copy(statement) as copy:
        for batch in batches:
            text = pa.BufferOutputStream()
            csv.write_csv(batch.select(columns), text, csv.WriteOptions(include_header=False))
            copy.write(memoryview(text.getvalue()))

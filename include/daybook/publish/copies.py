"""Writes a table's rows to the lake as a publication changes them, and reads them back."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from typing import Literal

import pyarrow as pa
from psycopg.rows import tuple_row
from psycopg.sql import Composed, Identifier

from daybook.core.postgres import Connection, sql
from daybook.core.s3 import Store
from daybook.lake import copies as files
from daybook.lake import paths
from daybook.ledger import copies
from daybook.ledger.copies import Copy
from daybook.warehouse import arrow_rows, definitions, differences, schemas
from daybook.warehouse.definitions import Definition

ROWS_AT_ONCE = 20_000
# A whole copy is written again once more rows have gone than the table has, and at least this many.
FEW_ROWS = 1000

# How a table's rows have changed: not at all, by the current difference, or in any way.
Extent = Literal["nothing", "difference", "anything"]
Images = Iterable[pa.RecordBatch]


class Copier:
    """For the transaction of one publication."""

    def __init__(self, lake: Store, db: Connection, publication_id: int) -> None:
        self.lake = lake
        self.db = db
        self.publication_id = publication_id
        self.earlier = copies.by_folder(db)
        self.copies: dict[str, Copy] = {}

    def has_written(self, untouched: Collection[str]) -> bool:
        """Whether the copies differ from the earlier ones, apart from the folders that it has not been asked about."""
        left_alone = set(untouched) - self.copies.keys()
        return self.copies != {folder: copy for folder, copy in self.earlier.items() if folder not in left_alone}

    def keep(self, folder: str, definition: Definition, changed: Extent, images: Images | None = None) -> None:
        """`images` are those of all the table's rows, if the caller has them."""
        earlier = self.earlier.get(folder)
        table = Identifier(definition.schema, definition.table)
        if changed == "anything" or not (earlier and earlier.definition.has_columns_of(definition)):
            self._write_whole(folder, definition, images)
            return
        if changed == "nothing":
            if earlier.definition == definition:
                self.copies[folder] = earlier
                return
            differences.start(self.db)

        removed = earlier.removed + differences.count(self.db)[0]
        if removed > max(schemas.estimated_rows(self.db, table), FEW_ROWS):
            self._write_whole(folder, definition)
            return
        header = files.Header(earlier.publication_id, asdict(definition))
        write_difference(self.lake, self.db, paths.copy_path(folder, self.publication_id), header)
        self.copies[folder] = Copy([*earlier.files, self.publication_id], definition, removed)

    def _write_whole(self, folder: str, definition: Definition, images: Images | None = None) -> None:
        table = Identifier(definition.schema, definition.table)
        rows = images or _chunks(self.db, sql("select row(whole.*)::text, 1 from {table} as whole", table=table))
        path = paths.copy_path(folder, self.publication_id)
        files.write(self.lake, path, files.Header(None, asdict(definition)), rows)
        self.copies[folder] = Copy([self.publication_id], definition)


def write_difference(lake: Store, db: Connection, path: str, header: files.Header) -> None:
    files.write(lake, path, header, _chunks(db, sql("select * from {it}", it=differences.DIFFERENCE)))


def add_to_difference(db: Connection, batches: Iterator[pa.RecordBatch]) -> None:
    arrow_rows.write(db, differences.DIFFERENCE, files.SCHEMA.names, batches)


def read_into(lake: Store, db: Connection, folder: str, publication_id: int, table: Identifier) -> Copy:
    """Make `table` what the lake's copy was, as of the file of that publication."""
    copy = read_rows(lake, db, folder, publication_id, table)
    definitions.complete(db, table, copy.definition)
    return copy


def read_rows(lake: Store, db: Connection, folder: str, publication_id: int, table: Identifier) -> Copy:
    """`read_into`, without the key, the indexes and the comments."""
    differences.start(db)
    headers = {}
    previous: int | None = publication_id
    while previous is not None:
        # In a transaction of its own, so that a damaged file spoils nothing else.
        with db.transaction(), files.reading(lake, paths.copy_path(folder, previous)) as (header, batches):
            add_to_difference(db, batches)
        headers[previous] = header
        previous = header.previous
    latest = Definition(**headers[publication_id].definition)
    definitions.create(db, table, latest)
    differences.add(db, table)
    return Copy(sorted(headers), latest, removed=differences.count(db)[0])


def _chunks(db: Connection, query: Composed) -> Iterator[pa.RecordBatch]:
    with db.transaction(), db.cursor("copying", row_factory=tuple_row) as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            yield pa.record_batch(list(zip(*rows, strict=True)), schema=files.SCHEMA)

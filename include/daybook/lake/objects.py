"""The Parquet object of one table and day. It only grows: each read of the source adds a batch to it."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from hashlib import sha256
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from daybook.core import pgtypes
from daybook.core.errors import Blocked, NotYet, Refused
from daybook.core.s3 import Store
from daybook.lake import arrow, paths

# Format 1 has no `is_open` and no `unchanged_rows`.
FORMAT = 2
FOOTER_KEY = b"daybook"
MERGE_ATTEMPTS = 20


@dataclass
class Batch:
    """What one snapshot of the source added to an object, with the source's own count and sums for it."""

    observed_at: str
    source_rows: int = 0
    source_sums: dict[str, str] = field(default_factory=dict)
    is_scheduled: bool = False
    files: list[str] = field(default_factory=list)
    # It does not complete its day.
    is_open: bool = False
    # These were read too. An earlier batch has them as they are, so they are in neither the count nor the sums.
    unchanged_rows: int = 0


@dataclass
class Rows:
    """Rows that can be read more than once, with the Postgres type of each column."""

    types: dict[str, str]
    as_text: set[str]
    read: Callable[[], Iterable[pa.RecordBatch]]


class Damaged(Blocked):
    """An object that is not as it was written."""

    def __init__(self, store: Store, path: str, cause: object) -> None:
        day = paths.day_in(path)
        source = path.split("/")[0]
        again = f"daybook run {day} --source {source} --reextract" if day else "delete it, then daybook reconcile"
        super().__init__(
            f"{store.url}/{path} is damaged: {cause}.\nPut back an earlier version of it, or read it again:  {again}"
        )


class LakeObject:
    """A local copy of an object, verified against its footer."""

    def __init__(self, store: Store, path: str) -> None:
        self.path = path
        self.file = _scratch()
        self.etag = store.download(path, self.file)
        try:
            self._open()
        except (pa.ArrowException, OSError, ValueError) as error:
            self.file.close()
            raise Damaged(store, path, error) from None

    def _open(self) -> None:
        self.parquet = pq.ParquetFile(self.file, pre_buffer=False)
        footer = json.loads((self.parquet.metadata.metadata or {}).get(FOOTER_KEY, "null"))
        if not footer:
            raise ValueError("it has no Daybook footer")
        if footer["format"] > FORMAT:
            raise Refused(f"{self.path} has format {footer['format']}, and this Daybook reads {FORMAT}. Upgrade it.")
        if footer["rows"] != self.parquet.metadata.num_rows:
            raise ValueError(f"it holds {self.parquet.metadata.num_rows:,} of its {footer['rows']:,} rows")
        if footer["sha256"] != _digest(self.file, footer["data_bytes"]):
            raise ValueError("its checksum does not match")
        self.batches = [Batch(**batch) for batch in footer["batches"]]
        self.types: dict[str, str] = footer["types"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def read(self, columns: list[str] | None = None) -> Iterator[pa.RecordBatch]:
        for group in range(self.parquet.num_row_groups):
            yield from self.parquet.read_row_group(group, columns, use_threads=False).to_batches()

    @property
    def by_time(self) -> dict[datetime, Batch]:
        return {datetime.fromisoformat(batch.observed_at): batch for batch in self.batches}

    @property
    def rows(self) -> Rows:
        schema = self.parquet.schema_arrow
        as_text = {name for name in self.types if schema.field(name).type == pa.string()}
        return Rows(self.types, as_text, self.read)


def add_batch(store: Store, path: str, batch: Batch, parts: list[Rows], exists: bool) -> None:
    """Add rows to an object in one conditional write, merging again if another run wrote it first."""
    if not exists and write(store, path, [batch], parts, etag=None):
        return
    for _ in range(MERGE_ATTEMPTS):
        with LakeObject(store, path) as old:
            if batch in old.batches:
                return
            if write(store, path, [*old.batches, batch], [old.rows, *parts], old.etag):
                return
    raise NotYet(f"Other runs kept writing {store.url}/{path}.")


def write(store: Store, path: str, batches: list[Batch], parts: list[Rows], etag: str | None) -> bool:
    """Write the object if it still has that ETag, or is still absent. False if another writer came first."""
    types: dict[str, str] = {}
    for part in parts:
        for column, type_ in part.types.items():
            types[column] = pgtypes.common(types.get(column, type_), type_)
    schema = arrow.schema_of(types, chain.from_iterable(part.as_text for part in parts))
    conformed = (arrow.conform(each, schema) for part in parts for each in part.read())
    with _scratch() as file:
        with pq.ParquetWriter(file, schema, write_statistics=False, **_encodings(schema)) as writer:
            rows = 0
            for chunk in arrow.chunks(conformed):
                writer.write_table(chunk)
                rows += len(chunk)
            size = file.tell()
            footer = {
                "format": FORMAT,
                "rows": rows,
                "data_bytes": size,
                "sha256": _digest(file, size),
                "types": types,
                "batches": [asdict(batch) for batch in batches],
            }
            writer.add_key_value_metadata({FOOTER_KEY: json.dumps(footer)})
        file.seek(0)
        return store.replace(path, file, etag)


def _encodings(schema: pa.Schema) -> dict[str, Any]:
    """Dictionaries for words, which repeat. Differences for ids, times and money, whose neighbours are close."""

    def is_integer(type_: pa.DataType) -> bool:
        is_short_decimal = pa.types.is_decimal(type_) and type_.precision <= 18
        return bool(pa.types.is_integer(type_) or pa.types.is_temporal(type_) or is_short_decimal)

    return {
        "use_dictionary": [each.name for each in schema if each.type == pa.string()],
        "store_decimal_as_integer": True,
        "column_encoding": {each.name: "DELTA_BINARY_PACKED" for each in schema if is_integer(each.type)},
    }


def set_aside(store: Store, path: str, stamp: str) -> None:
    """Move a damaged object out of the way, so that its day can be read again."""
    store.copy(path, to=f"{paths.DAMAGED}{path}.{stamp}")
    store.delete(path)


def _scratch() -> IO[bytes]:
    return SpooledTemporaryFile(max_size=4 << 20)


def _digest(file: IO[bytes], size: int) -> str:
    """The checksum of the first `size` bytes, which is all that comes before the footer. Leaves the file there."""
    digest = sha256()
    file.seek(0)
    while block := file.read(min(1 << 20, size - file.tell())):
        digest.update(block)
    return digest.hexdigest()

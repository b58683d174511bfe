"""The rows of a stateful table in the lake: a whole copy, and then what each publication removed and added.

Each file is Parquet, with the columns `image` (the row as Postgres writes it) and `copies` (negative if removed).
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from tempfile import TemporaryFile

import pyarrow as pa
import pyarrow.parquet as pq

from daybook.core.errors import Blocked
from daybook.core.s3 import Store

SCHEMA = pa.schema([("image", pa.large_string()), ("copies", pa.int64())])
METADATA = b"daybook"

Rows = list[tuple[str, int]]


@dataclass(frozen=True)
class Header:
    """All that is needed to make the table again."""

    is_whole: bool
    schema: str
    table_name: str
    sources: list[str]
    logic: str
    columns: dict[str, str]
    # Whether each is unique, by the part of its definition from `USING` on.
    indexes: dict[str, bool]


def write(lake: Store, path: str, header: Header, chunks: Iterable[Rows]) -> None:
    schema = SCHEMA.with_metadata({METADATA: json.dumps(asdict(header))})
    with TemporaryFile() as file:
        with pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True) as writer:
            for rows in chunks:
                writer.write_batch(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))
        file.seek(0)
        lake.write(path, file)


def read(lake: Store, path: str) -> Iterator[tuple[Header, Rows]]:
    """The file's rows in chunks, of which the first is empty."""
    with TemporaryFile() as file:
        try:
            lake.download(path, file)
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            header = Header(**json.loads(parquet.schema_arrow.metadata[METADATA]))
            yield header, []
            for batch in parquet.iter_batches():
                yield header, list(zip(*batch.to_pydict().values(), strict=True))
        except (lake.client.exceptions.NoSuchKey, pa.ArrowInvalid, OSError):
            raise Blocked(f"{lake.url}/{path} is missing or damaged. Nothing was changed. Put it back.") from None

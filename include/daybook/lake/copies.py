"""A published or stateful table in the lake: a whole copy, and then what each publication removed and added.

Each file is Parquet, with the columns `image` (the row as Postgres writes it) and `copies` (negative if removed).
"""

import json
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from tempfile import TemporaryFile
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from daybook.core.errors import Blocked
from daybook.core.s3 import Store

SCHEMA = pa.schema([("image", pa.large_string()), ("copies", pa.int64())])
METADATA = b"daybook"


@dataclass(frozen=True)
class Header:
    """`previous` is the publication whose file this one changes. A whole copy has none."""

    previous: int | None
    definition: dict[str, Any]


class Unreadable(Blocked):
    """A file that is not as it was written."""


def write(lake: Store, path: str, header: Header, batches: Iterable[pa.RecordBatch]) -> None:
    # Statistics and dictionaries would only repeat the rows, and Arrow's own schema the header.
    options = {"compression": "zstd", "write_page_checksum": True, "write_statistics": False, "use_dictionary": False}
    with TemporaryFile() as file:
        with pq.ParquetWriter(file, SCHEMA, store_schema=False, **options) as writer:
            writer.add_key_value_metadata({METADATA: json.dumps(asdict(header), separators=(",", ":"))})
            for batch in batches:
                writer.write_batch(batch.cast(SCHEMA))
        file.seek(0)
        lake.write(path, file)


def is_sound(lake: Store, path: str) -> bool:
    try:
        with reading(lake, path) as (_, batches):
            deque(batches, maxlen=0)
    except Unreadable:
        return False
    return True


@contextmanager
def reading(lake: Store, path: str) -> Iterator[tuple[Header, Iterator[pa.RecordBatch]]]:
    with TemporaryFile() as file:
        try:
            lake.download(path, file)
            parquet = pq.ParquetFile(file, page_checksum_verification=True)
            yield Header(**json.loads(parquet.metadata.metadata[METADATA])), parquet.iter_batches()
        except (lake.client.exceptions.NoSuchKey, pa.ArrowInvalid, OSError):
            raise Unreadable(f"{lake.url}/{path} is missing or damaged.") from None

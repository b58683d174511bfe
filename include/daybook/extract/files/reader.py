"""One way in for CSV, JSON Lines and Parquet, gzipped or not."""

import gzip
import io
import zlib
from collections.abc import Collection
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.parquet as pq

from daybook.core.errors import Blocked
from daybook.core.sources import Spelling
from daybook.extract.files.delimited import read_csv
from daybook.extract.files.totals import totals_row
from daybook.extract.text.columns import to_types
from daybook.extract.text.records import from_records, parse_json
from daybook.extract.text.texts import BadInput, Texts, positions

MAX_BYTES = 1 << 30
NOT_UTF8 = 'it is not UTF-8 text. Save it as "CSV UTF-8"'


def read_file(
    name: str,
    data: bytes,
    types: dict[str, pa.DataType],
    required: list[str],
    zone: ZoneInfo,
    spelling: Spelling,
    personal: Collection[str] = (),
) -> pa.Table:
    """The declared columns of a file. A time without an offset is in `zone`. Raises Blocked with line and cause."""
    try:
        texts = _texts(name.lower(), data, list(types))
        table = to_types(texts, types, required, zone, spelling)
        if (row := totals_row(table, required)) is not None:
            raise BadInput(texts.line(row), "it is a total of the other rows, which would then count twice. Remove it")
        return table
    except BadInput as error:
        raise Blocked(error.within(name, "line", personal)) from None


def _texts(name: str, data: bytes, wanted: list[str]) -> Texts:
    try:
        if name.endswith(".gz"):
            name = name.removesuffix(".gz")
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadInput(None, "it is over 1 GiB. Split it")
        if name.endswith(".parquet"):
            return _read_parquet(data, wanted)
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadInput(data.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise BadInput(None, f"it cannot be opened ({error}). Write it again") from None
    if "\0" in text:
        raise BadInput(text.count("\n", 0, text.index("\0")) + 1, NOT_UTF8)
    if name.endswith((".jsonl", ".ndjson", ".json")):
        return _read_json_lines(text, wanted)
    return read_csv(text, wanted)


def _read_parquet(data: bytes, wanted: list[str]) -> Texts:
    file = pq.ParquetFile(pa.BufferReader(data))
    header = file.schema_arrow.names
    found = [header[place] for place in positions(header, wanted, None)]
    table = file.read(found)
    columns = [table[name].cast(pa.string()).combine_chunks() for name in found]
    return Texts(dict(zip(wanted, columns, strict=True)))


def _read_json_lines(text: str, wanted: list[str]) -> Texts:
    records = []
    lines = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            records.append(parse_json(line))
        except ValueError as error:
            raise BadInput(number, f"it is not JSON ({error}). Write one object a line") from None
        lines.append(number)
    return from_records(records, wanted, lines)

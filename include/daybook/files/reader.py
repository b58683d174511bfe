"""One way in for CSV, JSON Lines and Parquet, gzipped or not."""

import gzip
import io
import json
import zlib
from collections.abc import Iterable
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from daybook.errors import Blocked
from daybook.files.delimited import BadFile, Texts, positions, read_csv, same_name
from daybook.files.totals import totals_row
from daybook.files.values import BadValue, typed
from daybook.sources import Spelling

MAX_BYTES = 1 << 30


def read_file(
    name: str, data: bytes, types: dict[str, pa.DataType], required: list[str], zone: ZoneInfo, spelling: Spelling
) -> pa.Table:
    """The declared columns of a file. A time without an offset is in `zone`. Raises Blocked with line and cause."""
    try:
        texts = _texts(name.lower(), data, list(types))
        table = to_types(texts, types, required, zone, spelling)
        if (row := totals_row(table, required)) is not None:
            raise BadFile(texts.line(row), "it is a total of the other rows, which would then count twice. Remove it")
        return table
    except BadFile as error:
        raise Blocked(f"{name}{f', line {error.line}' if error.line else ''}: {error}.") from None


def to_types(
    texts: Texts, types: dict[str, pa.DataType], required: list[str], zone: ZoneInfo, spelling: Spelling
) -> pa.Table:
    try:
        table = typed(texts.columns, types, zone, spelling, texts.is_plain)
    except BadValue as error:
        raise BadFile(texts.line(error.row), str(error)) from None
    for column in required:
        if table[column].null_count:
            raise BadFile(
                texts.line(pc.index(table[column].is_null(), True).as_py()),
                f"{column} is empty. Fill it in, or remove the row",
            )
    return table


def _texts(name: str, data: bytes, wanted: list[str]) -> Texts:
    try:
        if name.endswith(".gz"):
            name, data = name.removesuffix(".gz"), gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise BadFile(None, "it is over 1 GiB. Split it")
        if name.endswith(".parquet"):
            return _read_parquet(data, wanted)
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise BadFile(data.count(b"\n", 0, error.start) + 1, 'it is not UTF-8 text. Save it as "CSV UTF-8"') from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise BadFile(None, f"it cannot be opened ({error}). Write it again") from None
    if "\0" in text:
        raise BadFile(text.count("\n", 0, text.index("\0")) + 1, 'it is not UTF-8 text. Save it as "CSV UTF-8"')
    return _read_json_lines(text, wanted) if name.endswith((".jsonl", ".ndjson", ".json")) else read_csv(text, wanted)


def _read_parquet(data: bytes, wanted: list[str]) -> Texts:
    file = pq.ParquetFile(pa.BufferReader(data))
    header = file.schema_arrow.names
    found = [header[place] for place in positions(header, wanted, None)]
    table = file.read(found)
    return Texts(
        {name: table[each].cast(pa.string()).combine_chunks() for name, each in zip(wanted, found, strict=True)}
    )


def _read_json_lines(text: str, wanted: list[str]) -> Texts:
    records, lines = [], []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            try:
                records.append(parse_json(line))
            except ValueError as error:
                raise BadFile(number, f"it is not JSON ({error}). Write one object a line") from None
            lines.append(number)
    return from_records(records, wanted, lines)


class _Number(str):
    """A JSON number, digit for digit."""


parse_json = json.JSONDecoder(parse_float=_Number).decode


def from_records(records: list[Any], wanted: list[str], lines: list[int] | None = None) -> Texts:
    """JSON objects as columns of text. A key that one object lacks is null; one that all of them lack is an error."""
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise BadFile(lines[row] if lines else row + 1, "it is not a JSON object. Write one object a line")
    spellings: dict[str, list[str]] = {}
    for key in set().union(*records):
        spellings.setdefault(same_name(key), []).append(key)
    if records:
        positions(list(spellings), wanted, None)
    columns = {name: pa.array(_values(records, spellings.get(same_name(name), [])), pa.string()) for name in wanted}
    return Texts(columns, pa.array(lines, pa.int64()) if lines else None)


def _values(records: list[dict[str, Any]], keys: list[str]) -> Iterable[str | None]:
    values: list[Any] = [None] * len(records)
    for key in keys:
        values = [record.get(key, value) for record, value in zip(records, values, strict=True)]
    return [value if value is None or isinstance(value, str) else _as_json(value) for value in values]


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_as_json(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_as_json, value)) + "]"
    return str(value) if isinstance(value, _Number) or type(value) is int else json.dumps(value)

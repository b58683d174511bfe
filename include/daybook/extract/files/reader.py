"""One way in for CSV, xlsx, JSON and Parquet, gzipped or not."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from zipfile import BadZipFile, ZipFile
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import webencodings

from daybook.core.errors import Blocked
from daybook.core.file_forms import Layout, Spelling
from daybook.extract.files import grids
from daybook.extract.files.delimited import open_csv
from daybook.extract.files.totals import require_no_summary
from daybook.extract.files.workbooks import open_sheet
from daybook.extract.text import names, records
from daybook.extract.text.columns import to_types
from daybook.extract.text.numbers import is_number
from daybook.extract.text.texts import SURE_POINT, BadInput, BadValue, Texts

MAX_BYTES = 1 << 30
JSON = (".jsonl", ".ndjson", ".json")
NOT_SPACE = re.compile(r"\S")

Types = dict[str, pa.DataType]


def read_file(
    name: str,
    data: bytes,
    types: Types,
    required: list[str],
    zone: ZoneInfo,
    spelling: Spelling,
    personal: Collection[str] = (),
    layout: Layout | None = None,
) -> pa.Table:
    """The declared columns of a file. A time without an offset is in `zone`. Raises Blocked with line and cause."""
    layout = layout or Layout()
    with explained(name, personal):
        texts = read_texts(name, data, types, layout)
        table = to_types(texts, types, required, zone, spelling)
        require_no_summary(table, required, layout, texts.line)
        return table


@contextmanager
def explained(name: str, personal: Collection[str] = ()) -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise Blocked(error.within(name, "line", personal)) from None


def read_texts(name: str, data: bytes, types: Types | None, layout: Layout) -> Texts:
    """With no `types`, every column that the file has."""
    name = name.lower()
    try:
        if name.endswith(".gz"):
            name = name.removesuffix(".gz")
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        is_workbook = name.endswith((".xlsx", ".xlsm"))
        size = sum(each.file_size for each in ZipFile(io.BytesIO(data)).infolist()) if is_workbook else len(data)
        if size > MAX_BYTES:
            raise BadInput(None, "it is over 1 GiB. Split it")
        if name.endswith((".xls", ".ods", ".xlsb", ".zip", ".pdf")):
            raise BadInput(None, "that kind of file is not read. Save it as xlsx or CSV")
        if name.endswith(".parquet"):
            return _read_parquet(data, types)
        if name.endswith(JSON):
            return _read_json(_decoded(data, layout), types)
        return _read_grid(data if is_workbook else _decoded(data, layout), types, layout)
    except (OSError, EOFError, KeyError, SyntaxError, zlib.error, BadZipFile, pa.ArrowException) as error:
        raise BadInput(None, f"it cannot be opened ({error}). Write it again") from None


def _decoded(data: bytes, layout: Layout) -> str:
    problem = f"it is not {layout.encoding.upper()} text. Set `encoding`, such as to windows-1252"
    try:
        text: str = webencodings.decode(data, layout.encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        raise BadInput(data.count(b"\n", 0, error.start) + 1, problem) from None
    if "\0" in text:
        raise BadInput(text.count("\n", 0, text.index("\0")) + 1, problem)
    return text


def _read_grid(content: bytes | str, types: Types | None, layout: Layout) -> Texts:
    wanted = list(types) if types else None
    separator = ","
    if isinstance(content, str):
        header, line, rows, separator = open_csv(content, wanted, layout)
    else:
        header, line, rows = open_sheet(
            content, wanted, [name for name in types or () if _is_number(types, name)], layout
        )
    types = types or _all_text(name.strip() for name in header if name.strip())
    texts = grids.as_texts(header, line, rows, types, layout)
    texts.expects_point = separator == ","
    try:
        grids.undo_spreadsheets(texts, types)
    except BadValue as error:
        raise BadInput(texts.line(error.row), error) from None
    return texts


def _read_parquet(data: bytes, types: Types | None) -> Texts:
    file = pq.ParquetFile(pa.BufferReader(data))
    header = file.schema_arrow.names
    wanted = list(types or header)
    found = [header[place] for place in names.positions(header, wanted, None)]
    table = file.read(found)
    columns = {}
    for name, own in zip(wanted, found, strict=True):
        columns[name] = table[own].cast(pa.string()).combine_chunks()
        if is_number(table[own].type) and _is_number(types, name):
            columns[name] = pc.replace_substring(columns[name], ".", SURE_POINT)
    return Texts(columns)


def _read_json(text: str, types: Types | None) -> Texts:
    """A list of objects, or objects one after the other."""
    found = []
    lines: list[int] = []
    line = 1
    start = end = 0
    while following := NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        try:
            value, end = records.DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise BadInput(error.lineno, f"it is not JSON ({error.msg}). Write a list, or one object a line") from None
        except RecursionError:
            raise BadInput(line, records.TOO_DEEP) from None
        found += value if isinstance(value, list) else [value]
        lines += [line] * (len(found) - len(lines))
    keys = (key for record in found if isinstance(record, dict) for key in record)
    return records.from_records(found, types or _all_text(keys), lines)


def _all_text(columns: Iterator[str]) -> Types:
    return dict.fromkeys(columns, pa.string())


def _is_number(types: Types | None, name: str) -> bool:
    return bool(types) and is_number((types or {})[name])

"""Rows of cells under a header, from CSV or a sheet: with a title above, empty rows, and rows to skip."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.file_forms import Layout
from daybook.extract.text import names
from daybook.extract.text.texts import BadInput, Texts, refuse_any

TITLE_LINES = 50
CHUNK_ROWS = 50_000
# A spreadsheet shows a long number so, and saves what it shows.
SHORTENED = r"^\d([.,]\d+)?E\+[12]\d$"
# How an export keeps a spreadsheet from dropping leading zeros.
AS_FORMULA = r'^="([^"]*)"$'

# Each row with the line that it ends on.
Rows = Iterable[tuple[int, list[str]]]


def likeness(cells: list[str], wanted: list[str] | None) -> int:
    """How much a row looks like the header. With no names to go by, by how many words it has."""
    if wanted is None:
        return sum(bool(re.match(r"\s*[^\W\d]", cell)) for cell in cells)
    return len(set(map(names.loosely, wanted)).intersection(map(names.loosely, cells)))


def no_header(wanted: list[str] | None) -> BadInput:
    add = f"Add one, {','.join(wanted or ())}, or list its columns under `header`"
    return BadInput(None, f"none of its first {TITLE_LINES} lines is a header. {add}")


def as_texts(header: list[str], line: int, rows: Rows, types: dict[str, pa.DataType], layout: Layout) -> Texts:
    places = dict(zip(types, names.positions(header, list(types), line), strict=True))
    chunks: dict[str, list[pa.Array]] = {name: [] for name in types}
    lines: list[int] = []
    data = _data_rows(header, rows, layout)
    while chunk := list(islice(data, CHUNK_ROWS)):
        lines += [number for number, _ in chunk]
        for name, place in places.items():
            chunks[name].append(pa.array([row[place].strip() or None for _, row in chunk], pa.string()))
    columns = {name: pa.chunked_array(each, pa.string()).combine_chunks() for name, each in chunks.items()}
    return Texts(columns, pa.array(lines, pa.int64()))


def undo_spreadsheets(texts: Texts, types: dict[str, pa.DataType]) -> None:
    for name, values in texts.columns.items():
        if types[name] == pa.string():
            problem = "has lost digits in a spreadsheet. Export it again, with that column as text"
            refuse_any(name, values, pc.match_substring_regex(values, SHORTENED), problem)
        if pc.any(pc.starts_with(values, '="')).as_py():
            texts.columns[name] = pc.replace_substring_regex(values, AS_FORMULA, r"\1")


def _data_rows(header: list[str], rows: Rows, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    width = max(place for place, name in enumerate(header, 1) if name.strip())
    for line, row in rows:
        if row == header or not "".join(row).strip():
            continue
        if layout.skip and layout.is_skipped(row):
            continue
        if len(row) != width:
            if "".join(row[width:]).strip() or len(row) == 1:
                raise wrong_width(line, len(row), width)
            row = row + [""] * (width - len(row))
        yield line, row


def wrong_width(line: int, cells: int, width: int) -> BadInput:
    remedy = "Quote values that contain the separator, and list notes and totals under `skip`"
    return BadInput(line, f"it has {cells} values, and the header has {width}. {remedy}")

"""CSV, with any usual separator, a title above the header, and empty rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

SEPARATORS = ",;\t|"
TITLE_LINES = 50
CHUNK_ROWS = 50_000


class BadFile(Exception):
    def __init__(self, line: int | None, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass
class Texts:
    """Columns of text, and for each row the line of the file that it ends on."""

    columns: dict[str, pa.Array]
    lines: pa.Array | None = None
    is_plain: bool = True

    def line(self, row: int) -> int:
        return int(self.lines[row].as_py()) if self.lines else row + 1


def same_name(name: str) -> str:
    """Order ID, order_id and OrderId are one column."""
    return re.sub(r"[\W_]", "", name.casefold())


def positions(header: list[str], wanted: list[str], line: int | None) -> list[int]:
    names = [same_name(name) for name in header]
    if missing := [name for name in wanted if same_name(name) not in names]:
        raise BadFile(line, f"there is no column {', '.join(missing)}. Add it, or name it so")
    if repeated := [name for name in wanted if names.count(same_name(name)) > 1]:
        raise BadFile(line, f"there are two columns called {repeated[0]}. Remove one")
    return [names.index(same_name(name)) for name in wanted]


def read_csv(text: str, wanted: list[str]) -> Texts:
    start, separator = _find_header(text, wanted)
    file = io.StringIO(text, newline="")
    csv.field_size_limit(len(text) + 1)
    reader = csv.reader(islice(file, start, None), delimiter=separator, skipinitialspace=True, strict=True)
    chunks: list[list[pa.Array]] = [[] for _ in wanted]
    lines: list[int] = []
    try:
        header = next(reader)
        places = positions(header, wanted, start + 1)
        width = max(place for place, name in enumerate(header, 1) if name.strip())

        def rows() -> Iterator[list[str]]:
            for row in reader:
                if row == header or not "".join(row).strip():
                    continue
                if len(row) < width or "".join(row[len(header) :]).strip():
                    cause = (
                        f"it has {len(row)} values, and the header has {width}. Quote values that contain {separator!r}"
                    )
                    raise BadFile(start + reader.line_num, f"{cause}, and remove totals and notes")
                lines.append(start + reader.line_num)
                yield row

        remaining = rows()
        while chunk := list(islice(remaining, CHUNK_ROWS)):
            for column, place in zip(chunks, places, strict=True):
                column.append(pa.array([row[place].strip() or None for row in chunk], pa.string()))
    except csv.Error as error:
        raise BadFile(
            (lines[-1] if lines else start + 1) + 1, f"its quotes do not pair up ({error}). Save it again as CSV"
        ) from None
    columns = {
        name: pa.chunked_array(each, pa.string()).combine_chunks() for name, each in zip(wanted, chunks, strict=True)
    }
    return Texts(columns, pa.array(lines, pa.int64()), is_plain=separator == ",")


def _find_header(text: str, wanted: list[str]) -> tuple[int, str]:
    """The line, counted from 0, and the separator that give the most of the wanted names."""
    names = set(map(same_name, wanted))
    best = (0, 0, ",")
    for number, line in enumerate(islice(io.StringIO(text[: 1 << 20], newline=""), TITLE_LINES)):
        for separator in SEPARATORS:
            found = len(names.intersection(map(same_name, line.split(separator))))
            if found > best[0]:
                best = (found, number, separator)
    if not best[0]:
        raise BadFile(None, f"none of its first {TITLE_LINES} lines is a header. Add one: {','.join(wanted)}")
    return best[1:]

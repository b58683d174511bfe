"""CSV, with any usual separator, a title above the header, and empty rows."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from daybook.extract.text.texts import BadInput, Texts, positions, same_name

SEPARATORS = ",;\t|"
TITLE_LINES = 50
CHUNK_ROWS = 50_000


def read_csv(text: str, wanted: list[str]) -> Texts:
    title_lines, separator = _find_header(text, wanted)
    body = islice(io.StringIO(text, newline=""), title_lines, None)
    csv.field_size_limit(len(text) + 1)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    chunks: dict[str, list[pa.Array]] = {name: [] for name in wanted}
    lines: list[int] = []

    def rows(header: list[str]) -> Iterator[list[str]]:
        width = max(place for place, name in enumerate(header, 1) if name.strip())
        for row in reader:
            if row == header or not "".join(row).strip():
                continue
            line = title_lines + reader.line_num
            if len(row) < width or "".join(row[len(header) :]).strip():
                remedy = f"Quote values that contain {separator!r}, and remove totals and notes"
                raise BadInput(line, f"it has {len(row)} values, and the header has {width}. {remedy}")
            lines.append(line)
            yield row

    try:
        header = next(reader)
        places = positions(header, wanted, title_lines + 1)
        remaining = rows(header)
        while chunk := list(islice(remaining, CHUNK_ROWS)):
            for name, place in zip(wanted, places, strict=True):
                chunks[name].append(pa.array([row[place].strip() or None for row in chunk], pa.string()))
    except csv.Error as error:
        last_good = lines[-1] if lines else title_lines + 1
        raise BadInput(last_good + 1, f"its quotes do not pair up ({error}). Save it again as CSV") from None
    columns = {name: pa.chunked_array(each, pa.string()).combine_chunks() for name, each in chunks.items()}
    return Texts(columns, pa.array(lines, pa.int64()), expects_point=separator == ",")


def _find_header(text: str, wanted: list[str]) -> tuple[int, str]:
    """The number of lines above the header, and its separator. The header is what gives the most wanted names."""
    names = set(map(same_name, wanted))
    most = 0
    best = None
    for number, line in enumerate(islice(io.StringIO(text[: 1 << 20], newline=""), TITLE_LINES)):
        for separator in SEPARATORS:
            found = len(names.intersection(map(same_name, line.split(separator))))
            if found > most:
                most = found
                best = (number, separator)
    if not best:
        raise BadInput(None, f"none of its first {TITLE_LINES} lines is a header. Add one: {','.join(wanted)}")
    return best

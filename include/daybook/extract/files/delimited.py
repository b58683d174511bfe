"""CSV, with any usual separator."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from daybook.core.file_forms import Layout
from daybook.extract.files import grids
from daybook.extract.text.texts import BadInput

SEPARATORS = ",;\t|"
# Two cells that were one number, such as 1,234.50 or 12,50.
SPLIT_NUMBER = re.compile(r"(^|,)-?\d{1,3},\d{2,3}(\.\d+)?(,|$)")


def open_csv(text: str, wanted: list[str] | None, layout: Layout) -> tuple[list[str], int, grids.Rows, str]:
    """Its header, the line of that, the rows below, and its separator."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    title_lines, separator = _find_header(text, wanted, layout)
    rows = _rows(text, title_lines, separator)
    line, header = (0, layout.header) if layout.header else next(rows)
    is_cut = not text.endswith(("\n", "\r"))
    return header, line, _of_one_width(rows, header, layout, separator, is_cut), separator


def _rows(text: str, title_lines: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    body = islice(io.StringIO(text, newline=""), title_lines, None)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    line = title_lines
    try:
        for row in reader:
            line = title_lines + reader.line_num
            yield line, row
    except csv.Error as error:
        raise BadInput(line + 1, f"its quotes do not pair up ({error}). Save it again as CSV") from None


def _of_one_width(rows: grids.Rows, header: list[str], layout: Layout, separator: str, is_cut: bool) -> grids.Rows:
    """A row with a cell too many has shifted, even if that cell is empty. Unless every row ends with a separator."""
    widths: dict[int, int] = {}
    all_look_split = separator == ","
    last = (0, header)
    for line, row in rows:
        if "".join(row).strip() and row != header and not (layout.skip and layout.is_skipped(row)):
            widths.setdefault(len(row), line)
            all_look_split = all_look_split and len(row) > len(header) and bool(SPLIT_NUMBER.search(",".join(row)))
            last = (line, row)
        yield line, row
    widest = max(widths, default=0)
    if widest > len(header) and (len(widths) > 1 or all_look_split):
        raise grids.wrong_width(widths[widest], widest, len(header))
    if is_cut and len(last[1]) < widest and list(widths.values())[-1] == last[0] and len(last[1]) < len(header) - 1:
        raise BadInput(last[0], "it ends in the middle of a row. Write the file again")


def _find_header(text: str, wanted: list[str] | None, layout: Layout) -> tuple[int, str]:
    """The number of lines above the header, and the separator."""
    lines = list(islice(io.StringIO(text[: 1 << 20], newline=""), grids.TITLE_LINES))
    if layout.header:
        return 0, max(SEPARATORS, key=lambda each: sum(len(_cells(line, each)) == len(layout.header) for line in lines))
    scores = {
        (number, separator): grids.likeness(_cells(line, separator), wanted)
        for number, line in enumerate(lines)
        for separator in SEPARATORS
    }
    if not any(scores.values()):
        raise grids.no_header(wanted)
    return max(scores, key=scores.__getitem__)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line.rstrip("\r\n")], delimiter=separator, skipinitialspace=True), [])

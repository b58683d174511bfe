"""The sheet of an xlsx file."""

import io
import re
import warnings
from collections.abc import Collection
from datetime import date, time
from itertools import islice
from typing import Any

from daybook.core import extras
from daybook.core.file_forms import Layout
from daybook.extract.files import grids
from daybook.extract.text import names
from daybook.extract.text.texts import SURE_POINT, BadInput

# A cell holds no more digits than this.
MOST_DIGITS = 15


def open_sheet(
    data: bytes, wanted: list[str] | None, numeric: Collection[str], layout: Layout
) -> tuple[list[str], int, grids.Rows]:
    """Its header, the line of that, and the rows below."""
    extras.require("xlsx")
    from openpyxl import load_workbook

    # It warns of each style and extension that it does not keep.
    with warnings.catch_warnings(action="ignore"):
        book, formulas = (load_workbook(io.BytesIO(data), read_only=True, data_only=each) for each in (True, False))
    sheets = [sheet for sheet in book.worksheets if layout.sheet in (None, sheet.title)]
    for sheet in (*sheets, *formulas.worksheets):
        sheet.reset_dimensions()
    sheet, line, header = _find_header(sheets, wanted, layout)
    wanted_numbers = [name for name in wanted or () if name in numeric]
    places = names.positions(header, wanted or [], line)
    number_places = {place for name, place in zip(wanted or (), places, strict=True) if name in wanted_numbers}

    def rows() -> grids.Rows:
        both = zip(sheet.iter_rows(), formulas[sheet.title].iter_rows(), strict=True)
        for number, (cells, written) in islice(enumerate(both, 1), line, None):
            if any(written[each].data_type == "f" and _is_unsaved(cells[each]) for each in places if each < len(cells)):
                raise BadInput(number, "a formula has no result. Open the file in a spreadsheet, and save it")
            yield number, [_text(cell, place in number_places) for place, cell in enumerate(cells)]

    return header, line, rows()


def _find_header(sheets: list[Any], wanted: list[str] | None, layout: Layout) -> tuple[Any, int, list[str]]:
    found = []
    for sheet in sheets:
        top = [[_text(cell, False) for cell in row] for row in islice(sheet.iter_rows(), grids.TITLE_LINES)]
        header = layout.header or max(top, key=lambda row: grids.likeness(row, wanted), default=[])
        if top and (score := grids.likeness(header, wanted)):
            found.append((score, sheet, 0 if layout.header else top.index(header) + 1, header))
    if not found:
        raise grids.no_header(wanted) if sheets else BadInput(None, f"it has no sheet {layout.sheet!r}. Check `sheet`")
    most = max(score for score, *_ in found)
    first, *others = (each[1:] for each in found if each[0] == most)
    if others:
        raise BadInput(None, f"both {first[0].title!r} and {others[0][0].title!r} have the header. Set `sheet`")
    return first


def _is_unsaved(cell: Any) -> bool:
    """A result that is an empty text is saved with a type of its own."""
    return cell.value is None and cell.data_type == "n"


def _text(cell: Any, is_number: bool) -> str:
    value = cell.value
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if abs(value) >= 10**MOST_DIGITS:
        return f"{value:.5E}"
    text = str(int(value) if value == int(value) else value)
    if is_number:
        return text.replace(".", SURE_POINT)
    # A code such as 00017 may be a number that is shown with zeros.
    return text.zfill(len(cell.number_format)) if re.fullmatch("0+", cell.number_format) else text

"""Columns of text, and what can be wrong with them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import InvalidOperation
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

QUOTED = re.compile(r"'[^']*\d[^']*'")
# The decimal point of a number that its format had typed as one, as JSON does. No spelling applies to it.
SURE_POINT = "\N{MIDDLE DOT}"


class BadInput(Exception):
    """What is wrong with a file or a page, and at which line or record, if it is at one."""

    def __init__(self, place: int | None, cause: "str | BadValue") -> None:
        super().__init__(cause)
        self.place = place
        self.cause = cause

    def within(self, name: str, unit: str, personal: Collection[str] = ()) -> str:
        """No value of a `personal` column is quoted."""
        cause = self.cause
        if isinstance(cause, BadValue) and cause.column in personal:
            cause = f"{cause.column} {QUOTED.sub('another row', cause.problem)}"
        return f"{name}, {unit} {self.place}: {cause}." if self.place else f"{name}: {cause}."


class BadValue(Exception):
    """What is wrong with the value in one row of a column."""

    def __init__(self, column: str, values: pa.Array, row: int, problem: str) -> None:
        shown = str(values[row].as_py()).replace(SURE_POINT, ".")
        super().__init__(f"{column} is {shown!r}, which {problem}")
        self.column = column
        self.row = row
        self.problem = problem


@dataclass
class Texts:
    """Columns of text, and for each row the line of the file that it ends on."""

    columns: dict[str, pa.Array]
    lines: pa.Array | None = None
    # Whether the format has a decimal point unless it shows otherwise, as comma-separated files do.
    expects_point: bool = True

    def line(self, row: int) -> int:
        return int(self.lines[row].as_py()) if self.lines else row + 1


def refuse_any(column: str, values: pa.Array, is_bad: pa.Array, problem: str) -> None:
    row = pc.index(is_bad, True).as_py()
    if row >= 0:
        raise BadValue(column, values, row, problem)


def refusal(column: str, values: pa.Array, text: str, problem: str) -> BadValue:
    """At the first row that has this text."""
    return BadValue(column, values, pc.index(values, text).as_py(), problem)


def convert_each(
    column: str, values: pa.Array, type_: pa.DataType, convert: Callable[[str], Any], problem: str
) -> pa.Array:
    """Convert each distinct value once."""
    encoded = pc.dictionary_encode(values)
    converted = []
    for text in encoded.dictionary.to_pylist():
        try:
            converted.append(pa.scalar(convert(text), type_))
        except (ValueError, KeyError, OverflowError, InvalidOperation):
            raise refusal(column, values, text, problem) from None
    return pa.array(converted, type_).take(encoded.indices)

"""Columns of text, found by their names, and what can be wrong with them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import InvalidOperation
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

QUOTED = re.compile(r"'[^']*\d[^']*'")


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
        super().__init__(f"{column} is {values[row].as_py()!r}, which {problem}")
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


def same_name(name: str) -> str:
    """Invoice ID, invoice_id and InvoiceId are one column."""
    return re.sub(r"[\W_]", "", name.casefold())


def positions(header: list[str], wanted: list[str], line: int | None) -> list[int]:
    names = [same_name(name) for name in header]
    if missing := [name for name in wanted if same_name(name) not in names]:
        raise BadInput(line, f"there is no column {', '.join(missing)}. Add it, or name it so")
    if repeated := [name for name in wanted if names.count(same_name(name)) > 1]:
        raise BadInput(line, f"there are two columns called {repeated[0]}. Remove one")
    return [names.index(same_name(name)) for name in wanted]


def refuse_any(column: str, values: pa.Array, is_bad: pa.Array, problem: str) -> None:
    row = pc.index(is_bad, True).as_py()
    if row >= 0:
        raise BadValue(column, values, row, problem)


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
            raise BadValue(column, values, pc.index(values, text).as_py(), problem) from None
    return pa.array(converted, type_).take(encoded.indices)

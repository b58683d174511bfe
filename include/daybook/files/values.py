"""Turns columns of text into typed columns, whichever way their numbers and dates are spelled."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from daybook.sources import Spelling

BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(("false", "f", "no", "n", "0"), False)
# For each decimal mark, what a number looks like. Thousands are grouped in threes, and never start with a zero.
SPACERS = r" '\x{2019}\x{a0}\x{202f}"
NUMBERS = {
    mark: rf"^[+-]?((\d+|[1-9]\d{{0,2}}([{group}{SPACERS}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d{{1,3}})?$"
    for mark, group in ((".", ","), (",", "."))
}
DEFAULTS = [datetime.fromisoformat(text) for text in ("2000-01-01", "2004-03-03")]
YEAR_LAST = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(\d{4}|\d\d)(?!\d)")


class BadValue(Exception):
    def __init__(self, column: str, values: pa.Array, row: int, problem: str) -> None:
        super().__init__(f"{column} is {values[row].as_py()!r}, which {problem}")
        self.row = row


def typed(
    texts: dict[str, pa.Array], types: dict[str, pa.DataType], zone: ZoneInfo, spelling: Spelling, is_plain: bool
) -> pa.Table:
    """`is_plain` says that the format has a decimal point unless it shows otherwise, as comma-separated files do."""
    texts = {name: values if types[name] == pa.string() else _trimmed(values) for name, values in texts.items()}
    numbers = {name: values for name, values in texts.items() if is_number(types[name])}
    mark = spelling.decimal or _decimal_mark(numbers, is_plain)
    order = spelling.date_order or _date_order({n: v for n, v in texts.items() if pa.types.is_temporal(types[n])})
    columns = {}
    for name, values in texts.items():
        if name in numbers:
            columns[name] = _numbers(name, values, types[name], mark)
        elif pa.types.is_temporal(types[name]):
            columns[name] = _times(name, values, types[name], zone, order == "dmy")
        elif types[name] == pa.bool_():
            columns[name] = _each(
                name, values, types[name], lambda text: BOOLEANS[text.lower()], "is not true or false"
            )
        elif (row := _first(pc.match_substring(values, "\0"), True)) >= 0:
            raise BadValue(name, values, row, "has a NUL character, which Postgres cannot store. Remove it")
        else:
            columns[name] = values
    return pa.table(columns)


def _trimmed(values: pa.Array) -> pa.Array:
    values = pc.utf8_trim_whitespace(values)
    return pc.if_else(pc.equal(values, ""), None, values)


def is_number(type_: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type_) or pa.types.is_decimal(type_) or pa.types.is_floating(type_))


def _first(flags: pa.Array, value: bool) -> int:
    return int(pc.index(flags, value).as_py())


def _decimal_mark(columns: dict[str, pa.Array], is_plain: bool) -> str:
    """The mark that the file's numbers show. 1.234 alone shows nothing; beside 2.5 or 1,234.00 it does."""
    distinct = pa.chunked_array([pc.unique(values) for values in columns.values()], pa.string())
    point, comma = (pc.match_substring_regex(distinct, NUMBERS[mark]) for mark in ".,")
    only_point, only_comma = (pc.sum(pc.and_not(*pair)).as_py() or 0 for pair in ((point, comma), (comma, point)))
    if only_point or only_comma:
        return "." if only_point >= only_comma else ","
    for name, values in columns.items():
        doubtful = pc.match_substring_regex(values, r"\d,\d" if is_plain else r"\d[.,]\d")
        row = _first(pc.and_(doubtful, pc.match_substring_regex(values, NUMBERS["."])), True)
        if row >= 0:
            raise BadValue(name, values, row, 'may have thousands or decimals. Set `decimal` to "." or ","')
    return "."


def _numbers(name: str, values: pa.Array, type_: pa.DataType, mark: str) -> pa.Array:
    row = _first(pc.match_substring_regex(values, NUMBERS[mark]), False)
    if row >= 0:
        raise BadValue(name, values, row, f"is not a number with {mark!r} before its decimals")
    plain = pc.replace_substring(pc.replace_substring_regex(values, rf"[^\deE+{mark}-]", ""), mark, ".")
    if pa.types.is_integer(type_):
        # A spreadsheet shortens a long id to 1.23E+15, and its last digits are gone.
        row = _first(pc.match_substring(plain, "e", ignore_case=True), True)
        if row >= 0:
            raise BadValue(name, values, row, "may have lost digits. Format the column as whole numbers")
    try:
        return plain.cast(type_)
    except pa.ArrowInvalid:
        return _each(name, plain, type_, lambda text: _exactly(text, type_), f"does not fit {type_}")


def _exactly(text: str, type_: pa.DataType) -> Any:
    number = Decimal(text)
    if pa.types.is_integer(type_):
        if number != int(number):
            raise ValueError(text)
        return int(number)
    return number if pa.types.is_decimal(type_) else float(number)


def _date_order(columns: dict[str, pa.Array]) -> str | None:
    """Whether days or months come first: shown by any date with a part above 12, or by dots, which put days first."""
    doubtful = None
    seen: dict[str, tuple[str, str]] = {}
    for name, values in columns.items():
        distinct = pc.unique(values)
        for text in distinct.filter(pc.match_substring_regex(distinct, r"^\d{1,2}[./-]")).to_pylist():
            if match := YEAR_LAST.match(text):
                first, second = int(match[1]), int(match[3])
                order = "mdy" if second > 12 else "dmy" if first > 12 or match[2] == "." else None
                if order:
                    seen.setdefault(order, (name, text))
                elif first != second:
                    doubtful = doubtful or (name, text)
    if len(seen) > 1:
        name, text = list(seen.values())[1]
        problem = f"has day and month the other way round from {next(iter(seen.values()))[1]!r}. Use one order"
    elif doubtful and not seen:
        (name, text), problem = doubtful, "may start with the day or the month. Set `date_order` to dmy or mdy"
    else:
        return next(iter(seen), None)
    raise BadValue(name, columns[name], pc.index(columns[name], text).as_py(), problem)


def _times(name: str, values: pa.Array, type_: pa.DataType, zone: ZoneInfo, is_day_first: bool) -> pa.Array:
    has_zone = bool(getattr(type_, "tz", None))
    try:
        return values.cast(type_)
    except pa.ArrowInvalid:
        pass

    def convert(text: str) -> Any:
        instant = _parse_time(text, is_day_first)
        if pa.types.is_date(type_):
            return instant.date()
        if has_zone:
            return (instant if instant.tzinfo else instant.replace(tzinfo=zone)).astimezone(UTC)
        return instant.astimezone(zone).replace(tzinfo=None) if instant.tzinfo else instant

    return _each(name, values, type_, convert, "is not a whole date. Write it as YYYY-MM-DD")


def _parse_time(text: str, is_day_first: bool) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if match := YEAR_LAST.match(text):
        if int(match[3 if is_day_first else 1]) > 12:  # dateutil would swap the two in silence
            raise ValueError(text)
    elif not re.search(r"(?<!\d)\d{4}(?!\d)|^\d{1,2}[ -][A-Za-z]{3,}[ -]\d\d", text):
        raise ValueError(text)
    # dateutil fills in a missing part from its default, so a whole date is one that reads the same with two defaults.
    one, other = (
        parser.parse(text, default=default, dayfirst=is_day_first and bool(match), tzinfos=_offset)
        for default in DEFAULTS
    )
    if one != other:
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:  # CST is three different zones
        raise ValueError(name)
    return seconds


def _each(name: str, values: pa.Array, type_: pa.DataType, convert: Callable[[str], Any], problem: str) -> pa.Array:
    """Convert each distinct value once."""
    encoded = pc.dictionary_encode(values)
    converted = []
    for text in encoded.dictionary.to_pylist():
        try:
            converted.append(pa.scalar(convert(text), type_))
        except (ValueError, KeyError, OverflowError, InvalidOperation):
            raise BadValue(name, values, pc.index(values, text).as_py(), problem) from None
    return pa.array(converted, type_).take(encoded.indices)

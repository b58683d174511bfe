"""Dates and times, in any usual spelling."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from daybook.extract.text.texts import BadValue, convert_each

MONTHS = 12
YEAR_LAST = re.compile(r"(?P<first>\d{1,2})(?P<mark>[./-])(?P<second>\d{1,2})(?P=mark)(\d{4}|\d\d)(?!\d)")
HAS_A_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)|^\d{1,2}[ -][A-Za-z]{3,}[ -]\d\d")
# dateutil fills in a missing part from its default, so a whole date is one that reads the same with both of these.
DEFAULTS = [datetime.fromisoformat(text) for text in ("2000-01-01", "2004-03-03")]


def date_order(columns: dict[str, pa.Array]) -> str | None:
    """Whether days or months come first: shown by any date with a part above 12, or by dots, which put days first."""

    def refuse(name: str, text: str, problem: str) -> BadValue:
        return BadValue(name, columns[name], pc.index(columns[name], text).as_py(), problem)

    order = None
    example = None
    in_doubt = None
    for name, values in columns.items():
        distinct = pc.unique(values)
        for text in distinct.filter(pc.match_substring_regex(distinct, r"^\d{1,2}[./-]")).to_pylist():
            match = YEAR_LAST.match(text)
            if not match:
                continue
            shown = _order_shown(match)
            if shown and not order:
                order = shown
                example = text
            elif shown and shown != order:
                raise refuse(name, text, f"has day and month the other way round from {example!r}. Use one order")
            elif not shown and not in_doubt and int(match["first"]) != int(match["second"]):
                in_doubt = (name, text)
    if in_doubt and not order:
        raise refuse(*in_doubt, "may start with the day or the month. Set `date_order` to dmy or mdy")
    return order


def _order_shown(match: re.Match[str]) -> str | None:
    if int(match["second"]) > MONTHS:
        return "mdy"
    if int(match["first"]) > MONTHS or match["mark"] == ".":
        return "dmy"
    return None


def to_times(name: str, values: pa.Array, type_: pa.DataType, zone: ZoneInfo, is_day_first: bool) -> pa.Array:
    with suppress(pa.ArrowInvalid):
        return values.cast(type_)

    def convert(text: str) -> date | datetime:
        written = _parse(text, is_day_first)
        if pa.types.is_date(type_):
            return written.date()
        if type_.tz:
            return written.replace(tzinfo=written.tzinfo or zone).astimezone(UTC)
        if written.tzinfo:
            return written.astimezone(zone).replace(tzinfo=None)
        return written

    return convert_each(name, values, type_, convert, "is not a whole date. Write it as YYYY-MM-DD")


def _parse(text: str, is_day_first: bool) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    match = YEAR_LAST.match(text)
    if match and int(match["second" if is_day_first else "first"]) > MONTHS:
        raise ValueError(text)  # dateutil would swap day and month in silence
    if not match and not HAS_A_YEAR.search(text):
        raise ValueError(text)
    dayfirst = is_day_first and bool(match)
    one, other = (parser.parse(text, default=default, dayfirst=dayfirst, tzinfos=_offset) for default in DEFAULTS)
    if one != other:
        raise ValueError(text)
    return one


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:  # CST is three different zones
        raise ValueError(name)
    return seconds

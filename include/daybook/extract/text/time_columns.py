"""Settles how each column of dates or times is written, and reads it so. What fits two ways is refused."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import partial
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.file_forms import Spelling
from daybook.extract.text import times
from daybook.extract.text.texts import convert_each, refusal

EPOCH = datetime.fromtimestamp(0, UTC)
# The formats that count from an instant, with the microseconds in each one's unit.
COUNTS = {
    "epoch_s": (EPOCH, 10**6),
    "epoch_ms": (EPOCH, 10**3),
    "epoch_us": (EPOCH, 1),
    "excel": (datetime.fromisoformat("1899-12-30"), 86_400 * 10**6),
}
# A column of digits shows its format by their number. Twelve may be a date with minutes, or milliseconds.
BY_DIGITS = {9: "epoch_s", 10: "epoch_s", 13: "epoch_ms", 14: "%Y%m%d%H%M%S", 16: "epoch_us"}
DATE_AND_HOUR = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d")
IN_UTC = re.compile(r"(?<![a-z])(z|utc|gmt)(?![a-z])", re.IGNORECASE)
DECLARE = "Declare its format under `formats`"


def to_times(
    columns: dict[str, pa.Array], types: dict[str, pa.DataType], zone: ZoneInfo, spelling: Spelling
) -> dict[str, pa.Array]:
    undeclared = {name: values for name, values in columns.items() if name not in spelling.formats}
    order = spelling.date_order or date_order(undeclared)
    converted = {}
    for name, values in columns.items():
        format_ = spelling.formats.get(name) or _format_of_digits(name, values)
        if format_:
            parse: Callable[[str], datetime] = partial(_parse_as, format_)
            problem = f"does not have the format {format_}"
        else:
            parse = partial(times.parse, order=order)
            problem = f"is not a whole date that Daybook can be sure of. {DECLARE}"
            with suppress(pa.ArrowInvalid):
                converted[name] = values.cast(types[name])
                continue
        convert = partial(_as_type, parse, types[name], zone, is_instant=format_ in COUNTS)
        converted[name] = convert_each(name, values, types[name], convert, problem)
    return converted


def date_order(columns: dict[str, pa.Array]) -> str | None:
    """The one order that all of a file's dates fit. Several will do only if they all give the same days."""
    orders = set(times.ORDERS)
    example = None
    seen = []
    for name, values in columns.items():
        distinct = pc.unique(values)
        for text in distinct.filter(pc.match_substring_regex(distinct, r"^\d{1,2}[./-]")).to_pylist():
            if not (meanings := times.readings(text)):
                continue
            if orders.isdisjoint(meanings):
                raise refusal(name, values, text, f"has its parts the other way round from {example!r}. Use one order")
            if orders - meanings.keys():
                orders &= meanings.keys()
                example = text
            seen.append((name, text, meanings))
    for name, text, meanings in seen:
        if len({meanings[order] for order in orders}) > 1:
            starts = " or ".join(f"the {times.ORDERS[order][0]}" for order in sorted(orders))
            problem = f"may start with {starts}. Set `date_order` to {' or '.join(sorted(orders))}"
            raise refusal(name, columns[name], text, problem)
    return min(orders)


def _format_of_digits(name: str, values: pa.Array) -> str | None:
    """None unless it has a count, or a long row of digits."""
    counts = pc.unique(values.filter(pc.match_substring_regex(values, r"^\d{9,}(\.\d+)?$"))).to_pylist()
    formats = {BY_DIGITS.get(len(text.partition(".")[0])): text for text in counts}
    if len(formats) > 1 or None in formats or (counts and all(map(DATE_AND_HOUR.fullmatch, counts))):
        raise refusal(name, values, list(formats.values())[-1], f"may be a time in more than one way. {DECLARE}")
    return next(iter(formats), None)


def _parse_as(format_: str, text: str) -> datetime:
    if format_ not in COUNTS:
        written = datetime.strptime(text, format_.replace("%-", "%"))  # noqa: DTZ007
        # strptime takes the name of a zone, and drops it.
        if not written.tzinfo and IN_UTC.search(text):
            return written.replace(tzinfo=UTC)
        if not written.tzinfo and "%Z" in format_:
            raise ValueError(text)
        return written
    start, unit = COUNTS[format_]
    # A spreadsheet's fraction of a day is a float, which is good to a millisecond.
    digits = -3 if format_ == "excel" else 0
    return start + timedelta(microseconds=int(round(Decimal(text) * unit, digits)))


def _as_type(
    parse: Callable[[str], datetime], type_: pa.DataType, zone: ZoneInfo, text: str, is_instant: bool
) -> date | datetime:
    """A date is the one that was written. A count has none, so it gets the zone's."""
    written = parse(text)
    if pa.types.is_date(type_):
        return (written.astimezone(zone) if is_instant and written.tzinfo else written).date()
    if type_.tz:
        return written.replace(tzinfo=written.tzinfo or zone).astimezone(UTC)
    return written.astimezone(zone).replace(tzinfo=None) if written.tzinfo else written

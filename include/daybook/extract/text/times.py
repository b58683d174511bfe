"""One date or time, in any usual spelling that leaves no doubt once the order of its day and month is known."""

import re
from calendar import month_abbr, month_name
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

MONTHS = {name.lower(): number for names in (month_abbr, month_name) for number, name in enumerate(names) if name}
MONTHS["sept"] = 9
# As in POSIX: 68 is 2068, and 69 is 1969.
LAST_SHORT_YEAR = 68

WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
MONTH = r"(?P<month>[a-z]{3,9})\.?"
SECONDS = r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
CLOCK = rf"(?P<hour>\d{{1,2}})(?::(?P<minute>\d\d){SECONDS})?(?:\s*(?P<half>[ap])\.?m\.?)?"
# GMT+1 is east of Greenwich, as people mean it. A name such as CST is three different zones, and is not read.
ZONE = r"\s*(?P<utc>z|utc|gmt)?\s*(?P<offset>[+-]\d{1,2}(?::?\d\d)?)?(?:\s+utc|\s*\([^)]*\))?"
TIME = rf"(?:(?:t|,?\s+(?:at\s+)?){CLOCK}{ZONE})?"

IN_DIGITS = re.compile(
    rf"(?P<first>\d{{1,2}})(?P<mark>[./-]) ?(?P<middle>\d{{1,2}})(?P=mark) ?(?P<last>\d{{4}}|\d\d){TIME}", re.I
)
SURE = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<year>\d{{4}})[./年-](?P<month>\d{{1,2}}|[a-z]{{3}})[./月-](?P<day>\d{{1,2}})日?{TIME}",
        rf"{WEEKDAY}{DAY}\.?[\s/-]?(?:of\s+)?{MONTH},?[\s/-]?(?P<year>\d{{4}}|\d\d){TIME}",
        rf"{WEEKDAY}{MONTH}[\s/-]{DAY},?[\s/-]?(?P<year>\d{{4}}){TIME}",
        rf"{WEEKDAY}{MONTH}\s+{DAY}\s+{CLOCK}{ZONE}\s+(?P<year>\d{{4}})",
    )
]
ORDERS = {"dmy": ("day", "month", "year"), "mdy": ("month", "day", "year"), "ymd": ("year", "month", "day")}
# Python would read the "-08" of 2026-03-01-08.21.36 as a time, and its ".21" as a fraction of that hour.
ISO = re.compile(r"(\d{4}-\d\d-\d\d([T ]\d\d:\d\d[:.,\dZ+-]*)?|(19|20)\d{6}(T\d{4,6}[\dZ+-]*)?)")


def parse(text: str, order: str | None) -> datetime:
    """Raises ValueError."""
    if ISO.fullmatch(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    if match := IN_DIGITS.fullmatch(text):
        parts = _in_order(match, order or "dmy")
        return _assembled(match.groupdict() | parts)
    for pattern in SURE:
        if match := pattern.fullmatch(text):
            return _assembled(match.groupdict())
    raise ValueError(text)


def readings(text: str) -> dict[str, date] | None:
    """For a date in digits that does not start with its whole year: what it means in each order that it fits."""
    match = IN_DIGITS.fullmatch(text)
    if not match:
        return None
    found = {}
    for order in ORDERS:
        with suppress(ValueError):
            found[order] = _date(_in_order(match, order))
    # Nobody who writes dots puts the month first.
    return {"dmy": found["dmy"]} if match["mark"] == "." and "dmy" in found else found


def _in_order(match: re.Match[str], order: str) -> dict[str, str]:
    parts = dict(zip(ORDERS[order], match.group("first", "middle", "last"), strict=True))
    if len(parts["year"]) == 1 or len(parts["day"]) > 2:
        raise ValueError(match[0])
    return parts


def _date(parts: dict[str, str]) -> date:
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year <= LAST_SHORT_YEAR else 1900
    month = MONTHS.get(parts["month"].lower()) or int(parts["month"])
    return date(year, month, int(parts["day"]))


def _assembled(parts: dict[str, str]) -> datetime:
    if not parts["hour"]:
        return datetime.combine(_date(parts), time())
    hour = int(parts["hour"])
    if not (parts["minute"] or parts["half"]) or (parts["half"] and hour > 12):
        raise ValueError(hour)
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "p" else 0)
    microsecond = int((parts["fraction"] or "")[:6].ljust(6, "0"))
    clock = time(hour, int(parts["minute"] or 0), int(parts["second"] or 0), microsecond, _zone(parts))
    return datetime.combine(_date(parts), clock)


def _zone(parts: dict[str, str]) -> timezone | None:
    if not parts["offset"]:
        return UTC if parts["utc"] else None
    sign, digits = parts["offset"][0], parts["offset"][1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))

"""Postgres types, as `format_type` spells them: which one is wider."""

import re

TIMESTAMPTZ = "timestamp with time zone"
TIMESTAMP = "timestamp without time zone"
ALIASES = {"timestamptz": TIMESTAMPTZ, "timestamp": TIMESTAMP, "int": "integer", "bool": "boolean"}
INTEGER_DIGITS = {"smallint": 5, "integer": 10, "bigint": 19}
TIMES = ("date", TIMESTAMP, TIMESTAMPTZ)
PLAIN = (*INTEGER_DIGITS, "boolean", "real", "double precision", "text", *TIMES)


def canonical(name: str) -> str:
    """One spelling a type. It is later pasted into SQL, so nothing but a type's name may pass."""
    name = re.sub(r",\s+", ",", name.strip().lower())
    if not re.fullmatch(r"[a-z][a-z0-9_ ]*(\(\d+(,-?\d+)?\))?[a-z ]*(\[\])?", name):
        raise ValueError(f"{name!r} is not the name of a Postgres type")
    return ALIASES.get(name, name)


def precision_and_scale(name: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"numeric\((\d+),(-?\d+)\)", name)
    return (int(match[1]), int(match[2])) if match else None


def is_numeric(name: str) -> bool:
    return name == "numeric" or precision_and_scale(name) is not None


def is_plain(name: str) -> bool:
    """Whether Arrow has an exact type for it."""
    digits = precision_and_scale(name)
    return 0 <= digits[1] <= digits[0] <= 38 if digits else name in PLAIN


def holds(wide: str, narrow: str) -> bool:
    """Whether every value of `narrow` is exactly a value of `wide`."""
    if wide == narrow or (wide, narrow) == ("double precision", "real"):
        return True
    if wide in INTEGER_DIGITS:
        return INTEGER_DIGITS.get(narrow, 99) < INTEGER_DIGITS[wide]
    inner = (INTEGER_DIGITS[narrow], 0) if narrow in INTEGER_DIGITS else precision_and_scale(narrow)
    if inner and (outer := precision_and_scale(wide)):
        return outer[1] >= inner[1] and outer[0] - outer[1] >= inner[0] - inner[1]
    return wide == "numeric" and inner is not None


def common(one: str, other: str) -> str:
    """The type that holds the values of both."""
    candidates = (one, other, "numeric")
    return next((each for each in candidates if holds(each, one) and holds(each, other)), "text")

"""Postgres types, as `format_type` spells them: which one is wider."""

import re

TIMESTAMPTZ = "timestamp with time zone"
TIMESTAMP = "timestamp without time zone"
ALIASES = {"timestamptz": TIMESTAMPTZ, "timestamp": TIMESTAMP, "int": "integer", "bool": "boolean"}
INTEGER_DIGITS = {"smallint": 5, "integer": 10, "bigint": 19}
ARROW_DIGITS = 38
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
    if not digits:
        return name in PLAIN
    precision, scale = digits
    return 0 <= scale <= precision <= ARROW_DIGITS


def holds(wide: str, narrow: str) -> bool:
    """Whether every value of `narrow` is exactly a value of `wide`."""
    if wide == narrow or (wide, narrow) == ("double precision", "real"):
        return True
    if wide in INTEGER_DIGITS:
        return narrow in INTEGER_DIGITS and INTEGER_DIGITS[narrow] < INTEGER_DIGITS[wide]
    inner = _digits(narrow)
    outer = _digits(wide)
    if inner and outer:
        return all(has >= needs for has, needs in zip(outer, inner, strict=True))
    return wide == "numeric" and inner is not None


def _digits(name: str) -> tuple[int, int] | None:
    """How many digits a type of exact numbers has before its point, and how many after."""
    if name in INTEGER_DIGITS:
        return INTEGER_DIGITS[name], 0
    if digits := precision_and_scale(name):
        precision, scale = digits
        return precision - scale, scale
    return None


def common(one: str, other: str) -> str:
    """The type that holds the values of both."""
    candidates = (one, other, "numeric")
    return next((each for each in candidates if holds(each, one) and holds(each, other)), "text")

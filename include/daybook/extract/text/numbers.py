"""Numbers, with either decimal mark and any usual grouping of thousands."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from daybook.extract.text.texts import convert_each, refuse_any

SPACERS = r" '\x{2019}\x{a0}\x{202f}"


def _pattern(mark: str, group: str) -> str:
    """Thousands are grouped in threes, and never start with a zero."""
    whole = rf"(\d+|[1-9]\d{{0,2}}([{group}{SPACERS}]\d{{3}})+)"
    digits = rf"({whole}([{mark}]\d*)?|[{mark}]\d+)"
    return rf"^[+-]?{digits}([eE][+-]?\d{{1,3}})?$"


# For each decimal mark, what a number looks like.
NUMBERS = {".": _pattern(".", group=","), ",": _pattern(",", group=".")}


def is_number(type_: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type_) or pa.types.is_decimal(type_) or pa.types.is_floating(type_))


def decimal_mark(columns: dict[str, pa.Array], expects_point: bool) -> str:
    """The mark that the file's numbers show. 1.234 alone shows nothing; beside 2.5 or 1,234.00 it does."""
    distinct = pa.chunked_array([pc.unique(values) for values in columns.values()], pa.string())
    fits_point = pc.match_substring_regex(distinct, NUMBERS["."])
    fits_comma = pc.match_substring_regex(distinct, NUMBERS[","])
    only_point = pc.sum(pc.and_not(fits_point, fits_comma)).as_py() or 0
    only_comma = pc.sum(pc.and_not(fits_comma, fits_point)).as_py() or 0
    if only_point or only_comma:
        return "." if only_point >= only_comma else ","
    for name, values in columns.items():
        has_mark = pc.match_substring_regex(values, r"\d,\d" if expects_point else r"\d[.,]\d")
        is_in_doubt = pc.and_(has_mark, pc.match_substring_regex(values, NUMBERS["."]))
        refuse_any(name, values, is_in_doubt, 'may have thousands or decimals. Set `decimal` to "." or ","')
    return "."


def to_numbers(name: str, values: pa.Array, type_: pa.DataType, mark: str) -> pa.Array:
    fits = pc.match_substring_regex(values, NUMBERS[mark])
    refuse_any(name, values, pc.invert(fits), f"is not a number with {mark!r} before its decimals")
    ungrouped = pc.replace_substring_regex(values, rf"[^\deE+{mark}-]", "")
    plain = pc.replace_substring(ungrouped, mark, ".")
    if pa.types.is_integer(type_):
        # A spreadsheet shortens a long id to 1.23E+15, and its last digits are gone.
        is_shortened = pc.match_substring(plain, "e", ignore_case=True)
        refuse_any(name, values, is_shortened, "may have lost digits. Format the column as whole numbers")
    try:
        return plain.cast(type_)
    except pa.ArrowInvalid:
        return convert_each(name, plain, type_, lambda text: _exactly(text, type_), f"does not fit {type_}")


def _exactly(text: str, type_: pa.DataType) -> int | Decimal | float:
    number = Decimal(text)
    if pa.types.is_integer(type_):
        if number != int(number):
            raise ValueError(text)
        return int(number)
    return number if pa.types.is_decimal(type_) else float(number)

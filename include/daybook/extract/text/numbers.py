"""Numbers, with either decimal mark and any usual grouping of digits."""

from collections.abc import Callable
from decimal import Context, Decimal

import pyarrow as pa
import pyarrow.compute as pc

from daybook.extract.text.texts import SURE_POINT, convert_each, refuse_any

SPACERS = r" '\x{2019}\x{a0}\x{202f}\x{2009}"
# So many digits are what a program prints of a float that has gathered an error.
FLOAT_DIGITS = range(15, 18)
FLOAT_ERROR = Decimal("2e-15")
# An error that earlier sums have left is at least this many places beyond the scale.
NOISE_PLACES = 5
WIDE = Context(prec=80)


def _pattern(mark: str, group: str) -> str:
    """Digits are grouped in threes, or in twos before the last three as in India. A group never starts with a zero."""
    between = f"[{group}{SPACERS}]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({between}\d{{3}})+|[1-9]\d?({between}\d\d)+{between}\d{{3}})"
    digits = rf"({whole}([{mark}]\d*)?|[{mark}]\d+)"
    return rf"^[+-]?{digits}([eE][+-]?\d{{1,3}})?$"


# For each decimal mark, what a number looks like.
NUMBERS = {".": _pattern(".", group=","), ",": _pattern(",", group=".")}


def is_number(type_: pa.DataType) -> bool:
    return bool(pa.types.is_integer(type_) or pa.types.is_decimal(type_) or pa.types.is_floating(type_))


def decimal_mark(columns: dict[str, pa.Array], expects_point: Callable[[str], bool]) -> str:
    """The mark that the file's numbers show. 1.234 alone shows nothing; beside 2.5 or 1,234.00 it does."""
    distinct = pa.chunked_array([pc.unique(values) for values in columns.values()], pa.string())
    fits_point = pc.match_substring_regex(distinct, NUMBERS["."])
    fits_comma = pc.match_substring_regex(distinct, NUMBERS[","])
    only_point = pc.sum(pc.and_not(fits_point, fits_comma)).as_py() or 0
    only_comma = pc.sum(pc.and_not(fits_comma, fits_point)).as_py() or 0
    if only_point or only_comma:
        return "." if only_point >= only_comma else ","
    for name, values in columns.items():
        has_mark = pc.match_substring_regex(values, r"\d,\d" if expects_point(name) else r"\d[.,]\d")
        is_in_doubt = pc.and_(has_mark, pc.match_substring_regex(values, NUMBERS["."]))
        refuse_any(name, values, is_in_doubt, 'may have thousands or decimals. Set `decimal` to "." or ","')
    return "."


def to_numbers(name: str, values: pa.Array, type_: pa.DataType, mark: str) -> pa.Array:
    values = pc.replace_substring(values, SURE_POINT, mark)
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
        problem = f"does not fit {_name_of(type_)}. Declare a wider type"
        return convert_each(name, plain, type_, lambda text: _exactly(text, type_), problem)


def _name_of(type_: pa.DataType) -> str:
    return f"numeric({type_.precision},{type_.scale})" if pa.types.is_decimal(type_) else str(type_)


def _exactly(text: str, type_: pa.DataType) -> int | Decimal | float:
    if pa.types.is_floating(type_):
        return float(text)
    number = Decimal(text)
    scale = type_.scale if pa.types.is_decimal(type_) else 0
    rounded = number.quantize(Decimal(1).scaleb(-scale), context=WIDE)
    if rounded != number and not _is_noise(number, rounded, scale):
        raise ValueError(text)
    return rounded if pa.types.is_decimal(type_) else int(rounded)


def _is_noise(number: Decimal, rounded: Decimal, scale: int) -> bool:
    """As in 26.999999999999996, or in 0.30000000000000004."""
    allowed = max(abs(number) * FLOAT_ERROR, Decimal(1).scaleb(-scale - NOISE_PLACES))
    return len(number.as_tuple().digits) in FLOAT_DIGITS and abs(number - rounded) <= allowed

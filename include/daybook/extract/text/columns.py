"""Turns columns of text into typed columns."""

from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.file_forms import Spelling
from daybook.extract.text import money, numbers, time_columns
from daybook.extract.text.texts import BadInput, BadValue, Texts, convert_each, refuse_any

BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}
# In a column that is not text, these can mean nothing else. Among numbers, a dash is accountants' zero.
NOTHING = pa.array(["", "null", "none", "nil", "n/a", "na", "nan", "nat", r"\n", "(null)", "<na>"])


def to_types(
    texts: Texts, types: dict[str, pa.DataType], required: list[str], zone: ZoneInfo, spelling: Spelling
) -> pa.Table:
    try:
        table = _typed(texts, types, zone, spelling)
    except BadValue as error:
        raise BadInput(texts.line(error.row), error) from None
    for column in required:
        if table[column].null_count:
            row = pc.index(table[column].is_null(), True).as_py()
            raise BadInput(texts.line(row), f"{column} is empty. Fill it in, or remove the row")
    return table


def _typed(texts: Texts, types: dict[str, pa.DataType], zone: ZoneInfo, spelling: Spelling) -> pa.Table:
    columns = {name: _with_nulls(values, types[name], spelling) for name, values in texts.columns.items()}
    numeric = {}
    currencies = {}
    for name, values in columns.items():
        if numbers.is_number(types[name]):
            numeric[name], currencies[name] = money.as_signed_digits(name, values, spelling.negative)
    temporal = {name: values for name, values in columns.items() if pa.types.is_temporal(types[name])}

    def may_have_three_decimals(name: str) -> bool:
        is_plain = numeric[name] is columns[name] or not money.has_currency(columns[name])
        return texts.expects_point and is_plain and not pa.types.is_integer(types[name])

    mark = spelling.decimal or numbers.decimal_mark(numeric, may_have_three_decimals)
    columns |= time_columns.to_times(temporal, types, zone, spelling)
    for name, values in columns.items():
        if name in numeric:
            columns[name] = numbers.to_numbers(name, numeric[name], types[name], mark)
        elif types[name] == pa.bool_():
            columns[name] = convert_each(name, values, types[name], _boolean, "is not true or false")
        elif name not in temporal:
            has_nul = pc.match_substring(values, "\0")
            refuse_any(name, values, has_nul, "has a NUL character, which Postgres cannot store. Remove it")
    return money.with_currencies(pa.table(columns), currencies)


def _with_nulls(values: pa.Array, type_: pa.DataType, spelling: Spelling) -> pa.Array:
    if spelling.nulls:
        values = pc.if_else(pc.is_in(values, pa.array(spelling.nulls)), None, values)
    if type_ == pa.string():
        return values
    values = pc.utf8_trim_whitespace(values)
    is_nothing = pc.is_in(pc.ascii_lower(values), NOTHING)
    if not numbers.is_number(type_):
        is_nothing = pc.or_(is_nothing, pc.equal(values, "-"))
    return pc.if_else(is_nothing, None, values)


def _boolean(text: str) -> bool:
    return BOOLEANS[text.lower()]

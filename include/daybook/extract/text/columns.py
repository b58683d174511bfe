"""Turns columns of text into typed columns."""

from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.sources import Spelling
from daybook.extract.text import numbers, times
from daybook.extract.text.texts import BadInput, BadValue, Texts, convert_each, refuse_any

BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0"), False),
}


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
    columns = {name: each if types[name] == pa.string() else _trimmed(each) for name, each in texts.columns.items()}
    numeric = {name: values for name, values in columns.items() if numbers.is_number(types[name])}
    temporal = {name: values for name, values in columns.items() if pa.types.is_temporal(types[name])}
    mark = spelling.decimal or numbers.decimal_mark(numeric, texts.expects_point)
    order = spelling.date_order or times.date_order(temporal)
    for name, values in columns.items():
        if name in numeric:
            columns[name] = numbers.to_numbers(name, values, types[name], mark)
        elif name in temporal:
            columns[name] = times.to_times(name, values, types[name], zone, is_day_first=order == "dmy")
        elif types[name] == pa.bool_():
            columns[name] = convert_each(name, values, types[name], _boolean, "is not true or false")
        else:
            has_nul = pc.match_substring(values, "\0")
            refuse_any(name, values, has_nul, "has a NUL character, which Postgres cannot store. Remove it")
    return pa.table(columns)


def _trimmed(values: pa.Array) -> pa.Array:
    values = pc.utf8_trim_whitespace(values)
    return pc.if_else(pc.equal(values, ""), None, values)


def _boolean(text: str) -> bool:
    return BOOLEANS[text.lower()]

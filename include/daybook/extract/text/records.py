"""JSON objects as columns of text, with every digit kept."""

import json
import re
from collections.abc import Collection
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from daybook.extract.text import names, numbers
from daybook.extract.text.texts import SURE_POINT, BadInput, Texts

MAX_DEPTH = 100
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"
HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
UNKNOWN = "\N{REPLACEMENT CHARACTER}"


class _Number(str):
    """A JSON number, digit for digit."""


DECODER = json.JSONDecoder(parse_float=_Number)


def from_records(records: list[Any], types: dict[str, pa.DataType], lines: list[int] | None = None) -> Texts:
    """A key that an object lacks is null. But objects that have none of the wanted keys are some other thing."""
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise BadInput(lines[row] if lines else row + 1, "it is not a JSON object")
    shapes = {tuple(record) for record in records}
    keys = {name: _keys_for(name, shapes, types) for name in types}
    if records and not any(keys.values()):
        raise BadInput(None, f"no record has any of {', '.join(types)}. Check the names under `columns`")
    columns = {name: _column(records, keys[name], numbers.is_number(type_)) for name, type_ in types.items()}
    return Texts(columns, pa.array(lines, pa.int64()) if lines else None)


def _keys_for(name: str, shapes: set[tuple[str, ...]], wanted: Collection[str]) -> list[str]:
    """Several spellings are one column, unless some record has two of them."""
    groups = names.candidates(name, sorted(set().union(*shapes)), wanted)
    spellings = [key for group in groups for key in group]
    if len(set(map(names.currency_in, spellings))) > 1:
        return [names.best(name, groups, None)]
    if len(spellings) > 1 and any(len(set(spellings).intersection(shape)) > 1 for shape in shapes):
        return [names.best(name, groups, None)]
    return spellings


def _column(records: list[dict[str, Any]], keys: list[str], is_number: bool) -> pa.Array:
    values: list[Any] = [None] * len(records)
    for key in keys:
        values = [record.get(key, value) for record, value in zip(records, values, strict=True)]
    texts = [value if value is None or isinstance(value, str) else _as_json(value) for value in values]
    if is_number:
        texts = [text.replace(".", SURE_POINT) if type(text) is _Number else text for text in texts]
    try:
        column = pa.array(texts, pa.string())
    except UnicodeEncodeError:
        column = pa.array([text and HALF_A_CHARACTER.sub(UNKNOWN, text) for text in texts], pa.string())
    # Postgres can store neither that nor a NUL.
    return pc.replace_substring(column, "\0", UNKNOWN)


def _as_json(value: Any, depth: int = 0) -> str:
    if depth > MAX_DEPTH:
        raise BadInput(None, TOO_DEEP)
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_as_json(each, depth + 1)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_as_json(each, depth + 1) for each in value) + "]"
    if isinstance(value, _Number) or type(value) is int:
        return str(value)
    return json.dumps(value)

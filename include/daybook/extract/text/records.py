"""JSON objects as columns of text, with every digit kept."""

import json
from collections import defaultdict
from typing import Any

import pyarrow as pa

from daybook.extract.text.texts import BadInput, Texts, positions, same_name


class _Number(str):
    """A JSON number, digit for digit."""


parse_json = json.JSONDecoder(parse_float=_Number).decode


def from_records(records: list[Any], wanted: list[str], lines: list[int] | None = None) -> Texts:
    """A key that one object lacks is null; one that all of them lack is an error."""
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            raise BadInput(lines[row] if lines else row + 1, "it is not a JSON object. Write one object a line")
    spellings = defaultdict(list)
    for key in set().union(*records):
        spellings[same_name(key)].append(key)
    if records:
        positions(list(spellings), wanted, None)
    columns = {name: _column(records, spellings[same_name(name)]) for name in wanted}
    return Texts(columns, pa.array(lines, pa.int64()) if lines else None)


def _column(records: list[dict[str, Any]], keys: list[str]) -> pa.Array:
    values: list[Any] = [None] * len(records)
    for key in keys:
        values = [record.get(key, value) for record, value in zip(records, values, strict=True)]
    texts = [value if value is None or isinstance(value, str) else _as_json(value) for value in values]
    return pa.array(texts, pa.string())


def _as_json(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{json.dumps(key)}:{_as_json(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_as_json, value)) + "]"
    if isinstance(value, _Number) or type(value) is int:
        return str(value)
    return json.dumps(value)

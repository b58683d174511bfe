"""Works out the declaration of dropped files from one of them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core import pgtypes
from daybook.core.errors import Refused
from daybook.core.file_forms import Layout, Spelling
from daybook.core.sources import FILE_DATE, FILE_ROW
from daybook.extract.files.reader import MAX_BYTES, explained, read_file, read_texts
from daybook.extract.text.columns import to_types
from daybook.extract.text.texts import BadInput, BadValue, Texts
from daybook.lake import arrow
from daybook.operations.onboarding import naming
from daybook.operations.onboarding.choices import (
    RESERVED,
    SOURCE_AND_TABLE_LENGTH,
    Choice,
    looks_personal,
    looks_secret,
)

# Digits in such a column are no amount, and may start with a zero.
CODE = naming.words(
    "id", "no", "nr", "number", "code", "ref", "reference", "zip", "postcode", "phone", "account", "sku"
)
KEY = re.compile(r"(^|_)id$")
WHOLE = r"^-?\d{1,18}$"
# What is asked of the user where a value fits two readings.
DOUBT = re.compile(r"Set `(\w+)`|is in .*, and earlier rows")


def choose(file: Path, source: str, path: str, zone: ZoneInfo, spelling: Spelling, layout: Layout) -> Choice:
    if file.stat().st_size > MAX_BYTES:
        raise Refused(f"{file} is over 1 GiB. Give a part of it.")
    data = file.read_bytes()
    name = naming.unique_name(
        re.sub(r"[\d_.-]+$", "", file.name.partition(".")[0]) or "rows", [], SOURCE_AND_TABLE_LENGTH - len(source)
    )
    with explained(str(file)):
        texts = read_texts(file.name, data, None, layout)
        types = {column: _type_of(column, texts, zone, spelling) for column in texts.columns}
    left_out = [
        each for each, type_ in types.items() if looks_secret(each, type_) or each in (*RESERVED, FILE_DATE, FILE_ROW)
    ]
    columns = {column: type_ for column, type_ in types.items() if column not in left_out}
    key = [
        column for column in list(columns)[:1] if KEY.search(naming.snake(column)) and _is_unique(texts.columns[column])
    ]
    personal = [column for column, type_ in columns.items() if looks_personal(name, column, type_)]
    rows = read_file(
        str(file),
        data,
        {each: arrow.native_type(type_) for each, type_ in columns.items()},
        key,
        zone,
        spelling,
        personal,
        layout,
    )

    entry: dict[str, Any] = {"path": path, "key": key, "personal": personal}
    entry["left_out"] = [column for column in left_out if column not in (FILE_DATE, FILE_ROW)]
    entry |= layout.model_dump(exclude_defaults=True) | {"spelling": spelling.model_dump(exclude_defaults=True)}
    notes = [f"key {key[0]}" if key else "no key, so every line is a row", f"the sample has {len(rows):,} rows"]
    notes += [f"{column} is {type_}" for column, type_ in columns.items()]
    notes += [f"{column} looks like a secret or has a reserved name, and is not copied" for column in left_out]
    notes += [f"{column} looks personal, and stays out of staging" for column in personal if column not in key]
    return Choice(
        file.name, name, {each: value for each, value in entry.items() if value} | {"columns": columns}, notes
    )


def _type_of(column: str, texts: Texts, zone: ZoneInfo, spelling: Spelling) -> str:
    """The first that holds every value. What fits a type in two ways is not passed off as text."""
    values = texts.columns[column]
    one = Texts({column: values}, texts.lines, texts.expects_point)
    for type_ in _candidates(column, values):
        try:
            typed = to_types(one, {column: arrow.native_type(type_)}, [], zone, spelling)
        except BadInput as error:
            if isinstance(error.cause, BadValue) and DOUBT.search(error.cause.problem):
                raise
        else:
            if typed[column].null_count < len(values):
                return type_
    return "text"


def _candidates(column: str, values: pa.Array) -> Iterator[str]:
    def any_has(pattern: str) -> bool:
        return bool(pc.any(pc.match_substring_regex(values, pattern)).as_py())

    is_code = CODE.search(naming.snake(column)) or any_has(r"^0\d+$")
    if not is_code and any_has(r"\d\D+\d+\D+\d|\pL{3}"):
        yield pgtypes.TIMESTAMPTZ if any_has(r"\d:(\d[1-9]|[1-9]\d)|[1-9]0?:\d|Z$") else "date"
    if not is_code:
        # A sample of whole amounts does not promise that none has cents.
        yield from ("numeric(18,4)", "numeric(38,12)")
    if not any_has(r"\d"):
        yield "boolean"


def _is_unique(values: pa.Array) -> bool:
    return bool(pc.count_distinct(values).as_py() == len(values))

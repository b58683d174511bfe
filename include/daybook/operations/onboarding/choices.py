"""Chooses each table's key, cursors and columns, and says what it chose."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from psycopg.sql import Identifier

from daybook.core import pgtypes
from daybook.core.postgres import Connection
from daybook.extract.postgres import catalog
from daybook.extract.postgres.catalog import CatalogTable
from daybook.operations.onboarding import naming
from daybook.operations.onboarding.naming import snake
from daybook.warehouse import raw

RESERVED = (*raw.BOOKKEEPING, "_hash", "_bucket")
# A staging model is called stg_<source>__<table>, dbt appends up to 12 characters, and Postgres allows 63.
SOURCE_AND_TABLE_LENGTH = 45


@dataclass
class Choice:
    """`entry` is what the source file says of the table, or None for a table that is left out."""

    origin: str
    name: str
    entry: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)


def choose(db: Connection, source: str, schemas: list[str], in_dbt: Collection[str] = ()) -> list[Choice]:
    """`in_dbt` are the tables of the dbt source of that name, if there is one. They keep their names."""
    choices: list[Choice] = []
    for table in catalog.readable_tables(db):
        if schemas and table.schema not in schemas:
            continue
        wanted = table.name if table.schema == "public" else f"{table.schema}_{table.name}"
        taken = [each.name for each in choices]
        name = naming.unique_name(wanted, taken, SOURCE_AND_TABLE_LENGTH - len(source))
        if table.name in in_dbt and table.name not in taken and re.fullmatch(r"[a-z_][a-z0-9_]*", table.name):
            name = table.name
        choices.append(_choose_table(db, table, name))
    return choices


def _choose_table(db: Connection, table: CatalogTable, name: str) -> Choice:
    origin = f"{table.schema}.{table.name}"
    types = catalog.stored_types(db, Identifier(table.schema, table.name))
    secrets = [column for column, type_ in types.items() if _looks_secret(column, type_)]
    unusable = [column for column in types if column not in table.readable or column in RESERVED]
    columns = {column: type_ for column, type_ in types.items() if column not in secrets + unusable}

    remedy = "Add a primary key, or list it by hand with columns that are unique."
    if not table.key:
        note = f"left out: it has no key, so an edit could not be told from a new row. {remedy}"
        return Choice(origin, name, notes=[note])
    if not columns.keys() >= set(table.key):
        return Choice(origin, name, notes=[f"left out: its key looks like a secret or cannot be read. {remedy}"])

    cursors = _cursors(columns)
    personal = [column for column in columns if column not in cursors and _looks_personal(table, column, types[column])]
    entry = {
        "origin": [table.schema, table.name],
        "key": table.key,
        "cursors": cursors,
        "personal": personal,
        "left_out": [column for column in types if column not in columns],
        "columns": columns,
    }
    remarks = {
        "looks like a secret, and is not copied": secrets,
        "cannot be read or has a reserved name, and is not copied": unusable,
        "looks personal, and stays out of staging": [each for each in personal if each not in table.key],
        "has no index, so each run scans the table": [each for each in cursors if each not in table.indexed],
        "has no time zone, and is read in the source's": [each for each in cursors if types[each] == pgtypes.TIMESTAMP],
    }
    how = f"read by {' and '.join(cursors)}" if cursors else "no cursor, so each run compares it whole"
    notes = [f"key {', '.join(table.key)}; {how}; {len(columns)} columns"]
    notes += [f"{column} {remark}" for remark, remarked in remarks.items() for column in remarked]
    return Choice(origin, name, {key: value for key, value in entry.items() if value}, notes)


def _cursors(columns: dict[str, str]) -> list[str]:
    """The first time that sounds like a creation, and the first that sounds like an update."""
    times = [column for column, type_ in columns.items() if type_ in pgtypes.TIMES]
    created = [column for column in times if naming.CREATED.search(snake(column))]
    updated = [column for column in times if naming.UPDATED.search(snake(column))]
    return list(dict.fromkeys(created[:1] + updated[:1]))


def _looks_secret(column: str, type_: str) -> bool:
    # A count, a flag or a time is no secret, whatever it is called.
    if type_ in (*pgtypes.TIMES, "boolean") or snake(column).endswith(("_id", "_count")):
        return False
    return bool(naming.SECRET.search(snake(column)))


def _looks_personal(table: CatalogTable, column: str, type_: str) -> bool:
    name = snake(column)
    if type_ == "boolean" or (type_ != "text" and name.endswith(("_id", "_at"))):
        return False
    if name == "name":
        return bool(naming.PEOPLE.search(snake(table.name)))
    return bool(naming.PERSONAL.search(name))

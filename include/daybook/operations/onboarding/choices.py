"""Chooses each table's key, cursors and columns, and says what it chose."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from daybook.core import pgtypes
from daybook.extract.database.catalog import Catalog, CatalogTable
from daybook.operations.onboarding import naming
from daybook.operations.onboarding.naming import snake
from daybook.warehouse import raw

RESERVED = (*raw.BOOKKEEPING, "_hash", "_bucket")
# A staging model is called stg_<source>__<table>, dbt appends up to 12 characters, and Postgres allows 63.
SOURCE_AND_TABLE_LENGTH = 45
SAMPLE_ROWS = 1000
# A few times that are mistyped do not make a column one of plans.
FUTURE_SHARE = 0.05


@dataclass
class Choice:
    """`entry` is what the source file says of the table, or None for a table that is left out."""

    origin: str
    name: str
    entry: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)


def choose(catalog: Catalog, source: str, schemas: list[str], in_dbt: Collection[str] = ()) -> list[Choice]:
    """`in_dbt` are the tables of the dbt source of that name, if there is one. They keep their names."""
    default_schema = catalog.default_schema
    wanted: dict[str, CatalogTable] = {}
    for table in catalog.tables():
        if not schemas or table.schema in schemas:
            keeps_name = table.name in in_dbt and re.fullmatch(r"[a-z_][a-z0-9_]*", table.name)
            name = table.name if table.schema == default_schema or keeps_name else f"{table.schema}_{table.name}"
            wanted[name if name not in wanted else f"{table.schema}.{table.name}"] = table
    names = naming.plain_names(wanted, SOURCE_AND_TABLE_LENGTH - len(source))
    names |= {name: name for name in wanted if name in in_dbt and re.fullmatch(r"[a-z_][a-z0-9_]*", name)}
    return [_choose_table(catalog, table, names[name]) for name, table in wanted.items()]


def _choose_table(catalog: Catalog, table: CatalogTable, name: str) -> Choice:
    origin = f"{table.schema}.{table.name}"
    types = catalog.stored_types((table.schema, table.name))
    secrets = [column for column, type_ in types.items() if looks_secret(column, type_)]
    unusable = [column for column in types if column not in table.readable or column in RESERVED]
    columns = {column: type_ for column, type_ in types.items() if column not in secrets + unusable}

    remedy = "Add a primary key, or list it by hand with columns that are unique."
    if not table.key and table.is_view:
        return Choice(origin, name, notes=[_offer(table, name, columns)])
    if not table.key:
        note = f"left out: it has no key, so an edit could not be told from a new row. {remedy}"
        return Choice(origin, name, notes=[note])
    if not columns.keys() >= set(table.key):
        return Choice(origin, name, notes=[f"left out: its key looks like a secret or cannot be read. {remedy}"])

    cursors = _cursors(catalog, table, columns)
    personal = [each for each in columns if each not in cursors and looks_personal(table.name, each, types[each])]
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
    if cursors and not any(naming.UPDATED.search(snake(each)) for each in cursors):
        notes.append("no column says when a row was changed, so edits arrive with reconciliation")
    notes += [f"{column} {remark}" for remark, remarked in remarks.items() for column in remarked]
    return Choice(origin, name, {key: value for key, value in entry.items() if value}, notes)


def _offer(view: CatalogTable, name: str, columns: dict[str, str]) -> str:
    """Only its user knows which columns of a view are unique."""
    entry = {"origin": [view.schema, view.name], "key": ["..."], "columns": columns}
    return f"left out: a view has no key. To copy it, fill one in and put this under `tables`:\n      {name}: {entry}"


def _cursors(catalog: Catalog, table: CatalogTable, columns: dict[str, str]) -> list[str]:
    """One time that says when a row came, and one that says when it changed: by their names, and by their values."""

    def values(column: str) -> list[str | None]:
        return catalog.sample((table.schema, table.name), column, SAMPLE_ROWS)

    def is_past(column: str) -> bool:
        soon = str(datetime.now(UTC) + timedelta(days=2))
        sample = values(column)
        return sum(each > soon for each in sample if each) <= max(1, FUTURE_SHARE * len(sample))

    times = [column for column, type_ in columns.items() if type_ in pgtypes.TIMES]
    updated = [column for column in times if naming.UPDATED.search(snake(column)) and is_past(column)]
    created = [column for column in times if naming.CREATED.search(snake(column)) and is_past(column)]
    if not created and not (updated and all(values(updated[0]))):
        # Such as payment_date, if every row has one.
        events = [column for column in times if column not in updated and not naming.NO_EVENT.search(snake(column))]
        created = [column for column in events if all(values(column)) and is_past(column)]
    return list(dict.fromkeys(created[:1] + updated[:1]))


def looks_secret(column: str, type_: str) -> bool:
    # A count, a flag or a time is no secret, whatever it is called.
    if type_ in (*pgtypes.TIMES, "boolean") or snake(column).endswith(("_id", "_count")):
        return False
    return bool(naming.SECRET.search(snake(column)))


def looks_personal(table: str, column: str, type_: str) -> bool:
    name = snake(column)
    if type_ == "boolean" or (type_ != "text" and name.endswith(("_id", "_at"))):
        return False
    if name == "name":
        return bool(naming.PEOPLE.search(snake(table)))
    return bool(naming.PERSONAL.search(name))

"""How a decision names a row of a model: by a digest of its content, so that the ledger holds none of its values."""

import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from typing import Any

from psycopg.sql import SQL, Composable, Identifier

from daybook.core.postgres import Connection, column_types, joined, real_day, records, scalar, scalars, sql, sql_file
from daybook.core.site import Site
from daybook.ledger import builds, plans
from daybook.ledger.builds import Model
from daybook.warehouse import access, raw

# The name of the key that a row has if its model has none: the start of its digest.
BY_DIGEST = "row"
DIGEST_LENGTH = 12

Item = dict[str, Any]


@dataclass(frozen=True)
class NamedRow:
    """A row's key and what a decision on it would cover, as JSON, with the count and the days of all such rows."""

    key: str
    content: str
    values: list[str | None]
    total: int
    first_day: date | None
    last_day: date | None


@dataclass(frozen=True)
class Naming:
    """The columns by which one model's rows are told apart."""

    model: Model
    key: list[str]
    columns: list[str]

    @property
    def name(self) -> str:
        return self.model.short_name if self.model.is_mart else self.model.table


def personal_columns(site: Site, model: Model) -> set[str]:
    return {column for table in site.tables if table.raw_name in model.inputs for column in table.personal}


def naming_of(site: Site, db: Connection, model: Model) -> Naming:
    """A column that only says when the row was written does not count. Nor does one that an erasure would change."""
    types = column_types(db, model.relation)
    plan = plans.by_model(db).get(model.name)
    left_out = {*personal_columns(site, model), *raw.BOOKKEEPING, *(plan.stamps if plan else ())}
    columns = [name for name, type_ in types.items() if name not in left_out and not _is_stamp(db, model, name, type_)]
    has_key = model.row_key and set(model.row_key) <= set(columns)
    is_named = has_key and not any(_holds_personal(site, db, model, name, types[name]) for name in model.row_key)
    return Naming(model, model.row_key if is_named else [BY_DIGEST], columns)


def _holds_personal(site: Site, db: Connection, model: Model, column: str, type_: str) -> bool:
    """A model may have given a personal column another name."""
    behind = [table for table in site.tables if table.raw_name in model.inputs]
    return not type_.endswith(("int", "integer", "date")) and access.share_a_value(db, behind, model.relation, column)


def _is_stamp(db: Connection, model: Model, column: str, type_: str) -> bool:
    build = builds.last_finished_build(db)
    if not (build and type_.startswith("timestamp")):
        return False
    query = "select exists (select from {table} where {column} between {started} and now())"
    return bool(scalar(db, sql(query, table=model.relation, column=Identifier(column), started=build.started_at)))


def name_rows(
    db: Connection,
    naming: Naming,
    rows: Composable,
    limit: int | None = None,
    but: list[Item] | None = None,
    shown: list[str] | None = None,
    day: str | None = None,
) -> list[NamedRow]:
    """`rows` selects whole rows of the model. The values of the `shown` columns come with each."""
    is_keyed = naming.key != [BY_DIGEST]
    parts = [sql("{name}::text, _row -> {name}", name=name) for name in naming.key]
    by_digest = sql("{name}::text, left(_digest, {length})", name=BY_DIGEST, length=DIGEST_LENGTH)
    hint = sql("jsonb_build_array({name}::text, md5((_row -> {name})::text))", name=naming.key[0])
    query = sql_file(
        __file__,
        "name_rows.sql",
        rows=rows,
        day=real_day(day),
        digest=digest(naming.columns),
        key=joined(parts) if is_keyed else by_digest,
        hint=hint if is_keyed else SQL("null"),
        model=naming.model.name,
        columns=naming.columns,
        values=joined(sql("_row ->> {name}", name=name) for name in shown or []),
        is_let_through=is_among(but or [], copy=Identifier("_copy")),
        limit=limit,
    )
    return records(db, NamedRow, query)


def digest(columns: list[str]) -> Composable:
    """Of `_row`, which is JSON. So a column that is gone counts as null, and breaks nothing."""
    return sql(
        "md5(array[{values}]::jsonb[]::text)", values=joined(sql("_row -> {name}", name=name) for name in columns)
    )


def is_among(items: list[Item], copy: Composable | None = None) -> Composable:
    """Whether `_row` is one that these name. With `copy`, they name only so many of rows that are alike."""
    by_columns = defaultdict(list)
    for item in (each for each in items if "digest" in each):
        by_columns[tuple(item["columns"])].append(item["digest"] + (str(item["copy"]) if copy else ""))
    tests = [
        sql("concat({digest}, {copy}) = any({named}::text[])", digest=digest(list(columns)), copy=copy, named=named)
        for columns, named in by_columns.items()
    ]
    return joined(tests, " or ") if tests else SQL("false")


def is_named(items: list[Item], alias: str) -> Composable:
    """`is_among`, for a table with that alias. A look at its key first spares most rows their digest."""
    test = sql(
        "(select {is_among} from to_jsonb({alias}.*) as _row)", is_among=is_among(items), alias=Identifier(alias)
    )
    columns = {item["hint"][0] if item["hint"] else None for item in items}
    if len(columns) != 1 or not (column := columns.pop()):
        return test
    hinted = "case when md5(coalesce(to_jsonb({key}), 'null')::text) = any({hints}::text[]) then {test} else false end"
    return sql(hinted, key=Identifier(alias, column), hints=[item["hint"][1] for item in items], test=test)


def let_through(db: Connection, model: Model, check: str) -> list[Item]:
    """What people have accepted or approved for one check."""
    query = "select item from daybook.decided_rows where item ->> 'model' = %s and check_name = %s"
    return scalars(db, query, [model.name, check])


def quarantined(db: Connection) -> dict[str, list[Item]]:
    """By the name of their model."""
    found = defaultdict(list)
    for item in scalars(db, "select item from daybook.decided_rows where kind = 'quarantine' order by item"):
        found[item["model"]].append(item)
    return dict(found)


def item_for(model: Model, **facts: object) -> str:
    """For a finding that names no row."""
    return json.dumps({"model": model.name, **facts}, default=str)

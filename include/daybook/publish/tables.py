"""Makes one published table equal to its model, with plain deletes and inserts, so that readers never wait."""

import shutil
from dataclasses import dataclass, field
from datetime import date
from tempfile import TemporaryFile

from psycopg.sql import SQL, Composable, Identifier

from daybook.core.errors import Blocked
from daybook.core.postgres import (
    Connection,
    column_types,
    definitions,
    joined,
    names,
    pairs,
    real_day,
    scalar,
    sql,
    sql_file,
)
from daybook.ledger import published_tables
from daybook.ledger.builds import Model, short_name
from daybook.publish import configs
from daybook.publish.copies import Extent, Images
from daybook.publish.locking import exclusively
from daybook.warehouse import definitions as table_definitions
from daybook.warehouse import differences, schemas

ByDay = dict[date | None, int]


@dataclass(frozen=True)
class Change:
    """How many rows were written or removed, and on which days."""

    extent: Extent = "nothing"
    rows: int = 0
    days: set[date] = field(default_factory=set)
    is_dropped: bool = False
    # Of all its rows, if they have been read already.
    images: Images | None = None


def has_same_shape(db: Connection, model: Model) -> bool:
    has_same_columns = column_types(db, model.published) == column_types(db, model.relation)
    return has_same_columns and _published_key(db, model) == model.key


def equals_model(db: Connection, model: Model) -> bool:
    return has_same_shape(db, model) and not differences.find(db, model.published, model.relation)


def _published_key(db: Connection, model: Model) -> list[str] | None:
    """None if Daybook has published no such table."""
    is_ours = (model.published_in, model.table) in published_tables.known(db)
    return table_definitions.of(db, model.published).key if is_ours else None


def update(db: Connection, model: Model, only_logged: bool, is_noted: bool) -> Change:
    """Bring over the rows that differ: among the keys in the model's change log, or among all.

    With `is_noted`, these become the current difference.
    """
    if model.key:
        removed, added = _update_by_key(db, model, only_logged, is_noted)
    else:
        removed, added = _update_without_key(db, model, only_logged)
    rows = max(sum(removed.values()), sum(added.values()))
    if not rows:
        return Change()
    if not only_logged:
        db.execute(sql("analyze {target}", target=model.published))
    return Change("difference" if is_noted else "anything", rows, {day for day in removed | added if day})


def _update_by_key(db: Connection, model: Model, only_logged: bool, is_noted: bool) -> tuple[ByDay, ByDay]:
    differences.start(db)
    columns = list(column_types(db, model.published))
    is_logged = sql("({key}) in (select {key} from {log})", key=names(model.key), log=schemas.change_log(model.name))
    parts = {
        "target": model.published,
        "candidate": model.relation,
        "scope": is_logged if only_logged else True,
        "same_key": sql("({old}) = ({new})", old=names(model.key, "was"), new=names(model.key, "now")),
        "was": names(columns, "was"),
        "now": names(columns, "now"),
        "day": _day(model),
        "image": sql("row({columns})::text", columns=names(columns)) if is_noted else SQL("null::text"),
        "difference": differences.DIFFERENCE,
    }
    removed = pairs(db, sql_file(__file__, "publish_removals.sql", **parts))
    return removed, pairs(db, sql_file(__file__, "publish_additions.sql", **parts))


def _update_without_key(db: Connection, model: Model, only_logged: bool) -> tuple[ByDay, ByDay]:
    scope: Composable = differences.EVERY_ROW
    if only_logged and model.window:
        is_logged = "({day} = any(array(select distinct {day} from {log})) or {day} is null)"
        scope = sql(is_logged, day=Identifier(model.window), log=schemas.change_log(model.name))
    if not differences.find(db, model.published, model.relation, scope):
        return {}, {}
    removed = differences.remove(db, model.published, _day(model), scope)
    return removed, differences.add(db, model.published, _day(model))


def replace(db: Connection, model: Model) -> Change:
    """Publish a new table, or one whose columns or key have changed. The table itself stays, with its views."""
    target = model.published
    key = _published_key(db, model)
    old = column_types(db, target)
    new = column_types(db, model.relation)
    removed = {}
    if not old:
        _create(db, model, new)
        insert = "insert into {target} ({columns}) select {columns} from {candidate}"
        db.execute(sql(insert, target=target, columns=names(new), candidate=model.relation))
    elif key is None:
        raise Blocked(f"{model.published_name} exists, and Daybook did not make it. Rename it or the model.")
    else:
        removed = rows_by_day(db, model) if old.get(model.day_column or "") == "date" else {}
        _reshape(db, model, key, old, new)
        _refill(db, model, list(new))
    if model.key:
        db.execute(sql("alter table {target} add primary key ({key})", target=target, key=names(model.key)))
    db.execute(sql("analyze {target}", target=target))
    added = rows_by_day(db, model)
    return Change("anything", sum(added.values()), {day for day in removed | added if day})


def drop_others(db: Connection, staying: set[tuple[str, str]]) -> dict[str, Change]:
    """Drop the published tables that are not among these, which are given by schema and name."""
    gone = sorted(published_tables.known(db) - staying)
    return {short_name(schema, table): drop(db, schema, table) for schema, table in gone}


def drop(db: Connection, schema: str, table: str) -> Change:
    with exclusively(db, f"{schema}.{table}"):
        db.execute(sql("drop table {target}", target=Identifier(schema, table)))
    return Change(is_dropped=True)


def require_day_column(db: Connection, model: Model) -> None:
    if model.day_column and column_types(db, model.relation).get(model.day_column) != "date":
        raise Blocked(
            f"The day_column of {model.table} is `{model.day_column}`, which is not one of its columns of type date.\n"
            "Name such a column; business_date() makes one from an instant."
        )


def _create(db: Connection, model: Model, types: dict[str, str]) -> None:
    db.execute(sql("create schema if not exists {schema}", schema=Identifier(model.published_in)))
    db.execute(sql("create table {target} ({columns})", target=model.published, columns=definitions(types)))
    db.execute(sql("comment on table {target} is 'Published by Daybook'", target=model.published))
    published_tables.add(db, model.published)
    configs.grant_by_default(db, model)


def _reshape(db: Connection, model: Model, key: list[str], old: dict[str, str], new: dict[str, str]) -> None:
    """The old values of a retyped column need have no form in its new type, so it is dropped and added."""
    query = "select conname from pg_constraint where conrelid = %s::regclass and contype = 'p'"
    primary_key = scalar(db, query, [model.published.as_string()])
    dropped = [column for column, type_ in old.items() if new.get(column) != type_]
    added = {column: type_ for column, type_ in new.items() if old.get(column) != type_}
    steps = [sql("drop constraint {name}", name=Identifier(primary_key))] if primary_key else []
    steps += [sql("drop {name}", name=Identifier(column)) for column in dropped]
    steps += [sql("add {column}", column=definitions({column: type_})) for column, type_ in added.items()]
    steps += [sql("alter {name} drop not null", name=Identifier(column)) for column in key if column not in dropped]
    if steps:
        with exclusively(db, model.published_name):
            db.execute(sql("alter table {target} {steps}", target=model.published, steps=joined(steps)))


def _refill(db: Connection, model: Model, columns: list[str]) -> None:
    """A reader with an older snapshot gets the new columns. Frozen rows are the only ones that it can see them in."""
    parts = {"target": model.published, "candidate": model.relation, "columns": names(columns)}
    with exclusively(db, model.published_name), TemporaryFile() as file:
        with db.cursor().copy(sql("copy (select {columns} from {candidate}) to stdout", **parts)) as rows:
            file.writelines(rows)
        file.seek(0)
        # Postgres freezes only in the very transaction, or savepoint, that has emptied the table.
        db.execute(sql("truncate {target}", **parts))
        with db.cursor().copy(sql("copy {target} ({columns}) from stdin (freeze)", **parts)) as copy:
            shutil.copyfileobj(file, copy)


def rows_by_day(db: Connection, model: Model) -> ByDay:
    return pairs(db, sql("select {day}, count(*) from {target} group by 1", day=_day(model), target=model.published))


def _day(model: Model) -> Composable:
    return real_day(model.day_column)

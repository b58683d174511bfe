"""Makes one table of `analytics` equal to its model, with plain deletes and inserts, so that readers never wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from psycopg import errors
from psycopg.sql import SQL, Composable, Identifier

from daybook.errors import Blocked, NotYet
from daybook.postgres import Connection, column_types, definitions, joined, names, scalar, sql, sql_file
from daybook.transform import Model

SCHEMA = "analytics"
OURS = "Published by Daybook"
LOCK_TIMEOUT = "2s"


@dataclass(frozen=True)
class Change:
    """How many rows were written or removed, and on which days."""

    rows: int
    days: set[date]


def published_keys(db: Connection) -> dict[str, list[str]]:
    """Each table that Daybook has published, with its key."""
    return {row.name: row.key for row in db.execute(sql_file("primary_keys", schema=SCHEMA)) if row.comment == OURS}


def has_same_shape(db: Connection, model: Model, key: list[str] | None) -> bool:
    candidate = column_types(db, Identifier(model.schema, model.table))
    return key == model.key and column_types(db, Identifier(SCHEMA, model.table)) == candidate


def update(db: Connection, model: Model, changes: Identifier | None) -> Change:
    """Bring over the rows that differ: among the keys in `changes`, or among all."""
    target = Identifier(SCHEMA, model.table)
    columns = list(column_types(db, target))
    key = names(model.key)
    parts = {
        "target": target,
        "candidate": Identifier(model.schema, model.table),
        "scope": sql("({key}) in (select {key} from {changes})", key=key, changes=changes) if changes else True,
        "same_key": sql("({old}) = ({new})", old=names(model.key, "was"), new=names(model.key, "now")),
        "was": names(columns, "was"),
        "now": names(columns, "now"),
        "day": _day(model),
    }
    removed = db.execute(sql_file("publish_removals", **parts)).fetchall()
    added = db.execute(sql_file("publish_additions", **parts)).fetchall()
    rows = max(sum(count for _, count in each) for each in (removed, added))
    if not changes and rows:
        db.execute(sql("analyze {target}", target=target))
    return Change(rows, {day for day, _ in removed + added if day})


def replace(db: Connection, model: Model, key: list[str] | None) -> Change:
    """Publish a new table, or one whose columns or key have changed. The table itself stays, with its views."""
    target, candidate = Identifier(SCHEMA, model.table), Identifier(model.schema, model.table)
    old, new = column_types(db, target), column_types(db, candidate)
    if not old:
        db.execute(sql("create table {target} ({columns})", target=target, columns=definitions(new)))
        db.execute(sql("comment on table {target} is {ours}", target=target, ours=OURS))
    elif key is None:
        raise Blocked(f"{SCHEMA}.{model.table} exists, and Daybook did not make it. Rename it or the model.")
    else:
        # Retyping in place would rewrite the table, which an open snapshot then sees as empty.
        gone = [column for column, type_ in old.items() if new.get(column) != type_]
        steps = [sql("drop {name}", name=Identifier(column)) for column in gone]
        steps += [sql("add {column}", column=definitions({c: t})) for c, t in new.items() if old.get(c) != t]
        primary = scalar(
            db,
            "select conname from pg_constraint where conrelid = %s::regclass and contype = 'p'",
            [target.as_string()],
        )
        steps = [sql("drop constraint {name}", name=Identifier(primary)), *steps]
        steps += [sql("alter {name} drop not null", name=Identifier(column)) for column in key if column not in gone]
        with _exclusively(db, model.table):
            db.execute(sql("alter table {target} {steps}", target=target, steps=joined(steps)))
        db.execute(sql("delete from {target}", target=target))
    parts = {"target": target, "candidate": candidate, "columns": names(new), "key": names(model.key)}
    db.execute(sql("insert into {target} ({columns}) select {columns} from {candidate}", **parts))
    db.execute(sql("alter table {target} add primary key ({key}); analyze {target}", **parts))
    days = db.execute(sql("select {day}, count(*) from {target} group by 1", day=_day(model), target=target)).fetchall()
    return Change(sum(count for _, count in days), {day for day, _ in days if day})


def drop(db: Connection, table: str) -> None:
    with _exclusively(db, table):
        db.execute(sql("drop table {target}", target=Identifier(SCHEMA, table)))


def _day(model: Model) -> Composable:
    return Identifier(model.day_column) if model.day_column else SQL("null::date")


@contextmanager
def _exclusively(db: Connection, table: str) -> Iterator[None]:
    """Waiting long for an exclusive lock would queue every new reader behind it."""
    db.execute(sql("set local lock_timeout = {timeout}", timeout=LOCK_TIMEOUT))
    try:
        yield
    except errors.LockNotAvailable:
        raise NotYet(f"{SCHEMA}.{table} has to change shape, and a long query is reading it.") from None
    except errors.DependentObjectsStillExist as error:
        raise Blocked(
            f"{SCHEMA}.{table} has to change shape, but {error.diag.message_detail}.\n"
            "Readers still see the last publication. Drop or change what is in the way, and run again."
        ) from None

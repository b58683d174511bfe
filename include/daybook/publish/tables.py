"""Makes one table of `analytics` equal to its model, with plain deletes and inserts, so that readers never wait."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from psycopg import errors
from psycopg.sql import SQL, Composable, Identifier

from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection, column_types, definitions, joined, names, pairs, scalar, sql, sql_file
from daybook.ledger.builds import Model
from daybook.warehouse import schemas
from daybook.warehouse.schemas import ANALYTICS

OURS = "Published by Daybook"
LOCK_TIMEOUT = "2s"


@dataclass(frozen=True)
class Change:
    """How many rows were written or removed, and on which days."""

    rows: int
    days: set[date]
    is_dropped: bool = False


def published_keys(db: Connection) -> dict[str, list[str]]:
    """Each table that Daybook has published, with its key."""
    return {table.name: table.key for table in schemas.keyed_tables(db, ANALYTICS) if table.comment == OURS}


def has_same_shape(db: Connection, model: Model, key: list[str] | None) -> bool:
    return key == model.key and column_types(db, _target(model)) == column_types(db, model.relation)


def update(db: Connection, model: Model, only_logged: bool) -> Change:
    """Bring over the rows that differ: among the keys in the model's change log, or among all."""
    target = _target(model)
    columns = list(column_types(db, target))
    is_logged = sql("({key}) in (select {key} from {log})", key=names(model.key), log=schemas.change_log(model.table))
    parts = {
        "target": target,
        "candidate": model.relation,
        "scope": is_logged if only_logged else True,
        "same_key": sql("({old}) = ({new})", old=names(model.key, "was"), new=names(model.key, "now")),
        "was": names(columns, "was"),
        "now": names(columns, "now"),
        "day": _day(model),
    }
    removed = pairs(db, sql_file(__file__, "publish_removals.sql", **parts))
    added = pairs(db, sql_file(__file__, "publish_additions.sql", **parts))
    rows = max(sum(removed.values()), sum(added.values()))
    if rows and not only_logged:
        db.execute(sql("analyze {target}", target=target))
    return Change(rows, {day for day in removed | added if day})


def replace(db: Connection, model: Model, key: list[str] | None) -> Change:
    """Publish a new table, or one whose columns or key have changed. The table itself stays, with its views."""
    target = _target(model)
    old = column_types(db, target)
    new = column_types(db, model.relation)
    removed = {}
    if not old:
        db.execute(sql("create table {target} ({columns})", target=target, columns=definitions(new)))
        db.execute(sql("comment on table {target} is {ours}", target=target, ours=OURS))
    elif key is None:
        raise Blocked(f"{ANALYTICS}.{model.table} exists, and Daybook did not make it. Rename it or the model.")
    else:
        _reshape(db, model, key, old, new)
        removed = _by_day(db, model, sql("delete from {target}", target=target))
    insert = "insert into {target} ({columns}) select {columns} from {candidate}"
    db.execute(sql(insert, target=target, columns=names(new), candidate=model.relation))
    db.execute(sql("alter table {target} add primary key ({key})", target=target, key=names(model.key)))
    db.execute(sql("analyze {target}", target=target))
    added = pairs(db, sql("select {day}, count(*) from {target} group by 1", day=_day(model), target=target))
    return Change(sum(added.values()), {day for day in removed | added if day})


def drop(db: Connection, table: str) -> Change:
    with _exclusively(db, table):
        db.execute(sql("drop table {target}", target=Identifier(ANALYTICS, table)))
    return Change(0, set(), is_dropped=True)


def require_day_column(db: Connection, model: Model) -> None:
    if model.day_column and column_types(db, model.relation).get(model.day_column) != "date":
        raise Blocked(
            f"The day_column of {model.table} is `{model.day_column}`, which is not one of its columns of type date.\n"
            "Readers still see the last publication. Name such a column; business_date() makes one from an instant."
        )


def _reshape(db: Connection, model: Model, key: list[str], old: dict[str, str], new: dict[str, str]) -> None:
    """Retyping in place would rewrite the table, which an open snapshot then sees as empty. So drop and add."""
    target = _target(model)
    query = "select conname from pg_constraint where conrelid = %s::regclass and contype = 'p'"
    primary_key = scalar(db, query, [target.as_string()])
    dropped = [column for column, type_ in old.items() if new.get(column) != type_]
    added = {column: type_ for column, type_ in new.items() if old.get(column) != type_}
    steps = [sql("drop constraint {name}", name=Identifier(primary_key))]
    steps += [sql("drop {name}", name=Identifier(column)) for column in dropped]
    steps += [sql("add {column}", column=definitions({column: type_})) for column, type_ in added.items()]
    steps += [sql("alter {name} drop not null", name=Identifier(column)) for column in key if column not in dropped]
    with _exclusively(db, model.table):
        db.execute(sql("alter table {target} {steps}", target=target, steps=joined(steps)))


def _by_day(db: Connection, model: Model, change: Composable) -> dict[date | None, int]:
    """Make a change, and count the rows that it touched on each day."""
    query = "with touched as ({change} returning {day} as day) select day, count(*) from touched group by day"
    return pairs(db, sql(query, change=change, day=_day(model)))


def _target(model: Model) -> Identifier:
    return Identifier(ANALYTICS, model.table)


def _day(model: Model) -> Composable:
    return Identifier(model.day_column) if model.day_column else SQL("null::date")


@contextmanager
def _exclusively(db: Connection, table: str) -> Iterator[None]:
    """Waiting long for an exclusive lock would queue every new reader behind it."""
    db.execute(sql("set local lock_timeout = {timeout}", timeout=LOCK_TIMEOUT))
    try:
        yield
    except errors.LockNotAvailable:
        raise NotYet(f"{ANALYTICS}.{table} has to change shape, and a long query is reading it.") from None
    except errors.DependentObjectsStillExist as error:
        raise Blocked(
            f"{ANALYTICS}.{table} has to change shape, but {error.diag.message_detail}.\n"
            "Readers still see the last publication. Drop or change what is in the way, and run again."
        ) from None

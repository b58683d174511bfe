"""The columns of the raw tables: added, widened, retyped and emptied as the sources' files change."""

from psycopg import DataError, errors
from psycopg.sql import SQL, Composable, Composed, Identifier

from daybook.core import pgtypes
from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, cast, column_types, pairs, sql, sql_file
from daybook.core.sources import DatabaseTable, Table

# A column's comment says what is special about it.
UNFILLED = "Added later, and not yet filled for history."
LEFT_OUT = "Left out, and always null."


def fit(db: Connection, table: Table, types: dict[str, str]) -> dict[str, str]:
    """Make the table able to hold columns of these types. Returns its own."""
    present = column_types(db, table.raw)
    notes = _notes(db, table)
    for column, type_ in types.items():
        parts = {"versions": table.versions, "name": Identifier(column)}
        needed = needed_type(table, column, present.get(column, type_), type_)
        if column not in present:
            db.execute(sql("alter table {versions} add {name} {type}", type=SQL(needed), **parts))
            _note(db, table, column, LEFT_OUT if column in table.left_out else UNFILLED)
        elif present[column] != needed:
            _retype(db, table, column, needed, converted(db, table, column, present[column], needed))
            if not pgtypes.holds(needed, present[column]) and column in table.columns:
                _note(db, table, column, UNFILLED)
        elif notes.get(column) == LEFT_OUT and column in table.columns:
            _note(db, table, column, UNFILLED)
        present[column] = needed
    for column in table.left_out:
        if column in present and _notes(db, table).get(column) != LEFT_OUT:
            _retype(db, table, column, present[column], sql("null"))
            _note(db, table, column, LEFT_OUT)
    return present


def needed_type(table: Table, column: str, present: str, incoming: str) -> str:
    """One that holds both. Where only text would, the listed type wins: models expect that one."""
    common = pgtypes.common(present, incoming)
    listed = table.columns.get(column, common)
    if common != "text":
        return common
    return present if present != "text" and pgtypes.holds(present, listed) else listed


def converted(db: Connection, table: Table, column: str, was: str, type_: str) -> Composable:
    """A column's value in another type. A database's old value that has no such form is null: it is read again."""
    name = Identifier(column)
    if type_ == "text" or pgtypes.holds(type_, was):
        return cast(name, type_)
    if not isinstance(table, DatabaseTable) or column in table.key:
        # Nothing would put right an hour that was guessed.
        if was in pgtypes.TIMES:
            raise _cannot_convert(table, column, type_)
        return cast(cast(name, "text"), type_)
    db.execute(sql_file(__file__, "convert_or_null.sql"))
    return sql("pg_temp.convert_or_null({name}::text, {empty})", name=name, empty=cast(None, type_))


def _retype(db: Connection, table: Table, column: str, type_: str, value: Composable) -> None:
    """A view stands in the way of a new type. Those on raw are models, which dbt makes again on its next run."""
    parts = {"versions": table.versions, "name": Identifier(column), "type": SQL(type_), "value": value}
    statement = sql("alter table {versions} alter {name} type {type} using {value}", **parts)
    try:
        _despite_views(db, table, statement)
    except DataError:
        raise _cannot_convert(table, column, type_) from None


def _cannot_convert(table: Table, column: str, type_: str) -> Blocked:
    return Blocked(
        f"{table.raw_name}.{column} has values from before that are no {type_}. Nothing was changed."
        f" List its old type again in include/sources/{table.source}.yml, and cast it in a model."
    )


def _despite_views(db: Connection, table: Table, statement: Composed) -> None:
    try:
        with db.transaction():
            db.execute(statement)
    except errors.FeatureNotSupported:
        both = [table.raw.as_string(), table.versions.as_string()]
        for view in db.execute(sql_file(__file__, "views_on.sql", tables=both)).fetchall():
            # Also one that an analyst has built: the pipeline is a member of that role.
            kind = SQL("materialized view" if view.is_materialized else "view")
            db.execute(sql("drop {kind} if exists {view} cascade", kind=kind, view=Identifier(view.schema, view.name)))
        db.execute(statement)


def are_unfilled(db: Connection, table: Table) -> bool:
    """Whether a column has been listed, or given another type, and its history has yet to be read."""
    present = column_types(db, table.raw)
    notes = _notes(db, table)
    return bool(present) and any(
        column not in present
        or notes.get(column) in (UNFILLED, LEFT_OUT)
        or not pgtypes.holds(needed_type(table, column, present[column], type_), present[column])
        for column, type_ in table.columns.items()
    )


def mark_filled(db: Connection, table: Table) -> None:
    with db.transaction():
        fit(db, table, table.columns)
        for column in table.columns:
            _note(db, table, column, None)


def _notes(db: Connection, table: Table) -> dict[str, str | None]:
    query = "select attname, col_description(attrelid, attnum) from pg_attribute where attrelid = to_regclass(%s)"
    return pairs(db, query, [table.raw.as_string()])


def _note(db: Connection, table: Table, column: str, note: str | None) -> None:
    db.execute(sql("comment on column {raw}.{name} is {note}", raw=table.raw, name=Identifier(column), note=note))

"""The raw tables, which keep every version of every row."""

from psycopg.sql import SQL, Composable, Identifier

from daybook import pgtypes
from daybook.postgres import Connection, column_types, definitions, names, scalar, sql, sql_file
from daybook.sources import Table

BOOKKEEPING = ["_deleted", "_observed_at", "_day", "_load_id", "_is_quarantined", "_decided_in"]
UNFILLED = "Added later, and not yet filled for history."


def ensure(db: Connection, table: Table, types: dict[str, str]) -> dict[str, str]:
    """Make the table able to hold columns of these types, and return its own. Nothing is narrowed or dropped."""
    present = column_types(db, table.raw)
    if not present:
        schema = Identifier(f"raw_{table.source}")
        db.execute(sql_file("create_raw", schema=schema, raw=table.raw, columns=definitions(types)))
        create_indexes(db, table)
        return column_types(db, table.raw)
    for column, type_ in types.items():
        needed = pgtypes.common(present.get(column, type_), type_)
        if present.get(column) != needed:
            change = "alter {name} type {type} using {name}::{type}" if column in present else "add {name} {type}"
            db.execute(sql("alter table {raw} " + change, raw=table.raw, name=Identifier(column), type=SQL(needed)))
            if column not in present:
                _comment(db, table, column, UNFILLED)
            present[column] = needed
    return present


def is_unfilled(db: Connection, table: Table) -> bool:
    present = column_types(db, table.raw)
    query = "select true from pg_description where objoid = to_regclass(%s) and description = %s"
    return bool(
        present and (table.columns.keys() - present.keys() or scalar(db, query, [table.raw.as_string(), UNFILLED]))
    )


def mark_filled(db: Connection, table: Table) -> None:
    for column in ensure(db, table, table.columns):
        _comment(db, table, column, None)


def _comment(db: Connection, table: Table, column: str, note: str | None) -> None:
    db.execute(sql("comment on column {raw}.{name} is {note}", raw=table.raw, name=Identifier(column), note=note))


def protect(db: Connection, table: Table) -> None:
    """Let the analyst role, if there is one, read the listed columns that are not personal."""
    if scalar(db, "select to_regrole('analyst')"):
        visible = [column for column in (*table.columns, *BOOKKEEPING) if column not in table.personal]
        hidden = column_types(db, table.raw).keys() - visible
        grant = (
            "revoke all on {raw} from analyst; grant select" + " ({columns})" * bool(hidden) + " on {raw} to analyst"
        )
        db.execute(sql(grant, raw=table.raw, columns=names(visible)))


def create_indexes(db: Connection, table: Table) -> None:
    db.execute(sql_file("index_raw", raw=table.raw, key=names(table.key)))


def indexes(db: Connection, table: Table) -> dict[str, str]:
    """The table's indexes, as SQL names, with their access methods."""
    rows = db.execute(
        "select indexrelid::regclass::text, amname from pg_index"
        " join pg_class on pg_class.oid = indexrelid join pg_am on pg_am.oid = relam where indrelid = %s::regclass",
        [table.raw.as_string()],
    )
    return dict(rows.fetchall())


def current(table: Table, up_to: int) -> Composable:
    """The latest observation of each key, up to a mark, tombstones included."""
    return sql(
        "(select distinct on ({key}) * from {raw} where _load_id <= {mark} order by {key}, _observed_at desc)",
        key=names(table.key),
        raw=table.raw,
        mark=up_to,
    )


def latest(table: Table, keys: str, mark: int) -> Composable:
    """For a lateral join: the latest observation, up to a mark, of the key in the relation aliased `keys`."""
    return sql(
        "(select * from {raw} v where ({key}) = ({wanted}) and _load_id <= {mark} order by _observed_at desc limit 1)",
        raw=table.raw,
        key=names(table.key, "v"),
        wanted=names(table.key, keys),
        mark=mark,
    )


def content(version: str) -> Composable:
    """A version's source columns as JSON. This is how a decision names a row."""
    return sql("(to_jsonb({version}.*) - {extra}::text[])", version=Identifier(version), extra=BOOKKEEPING)

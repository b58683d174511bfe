"""The raw tables, which keep every version of every row."""

from psycopg.sql import SQL, Composable, Identifier

from daybook.core import pgtypes
from daybook.core.postgres import Connection, column_types, definitions, joined, names, pairs, scalar, sql, sql_file
from daybook.core.sources import Table

BOOKKEEPING = ["_deleted", "_observed_at", "_day", "_load_id", "_is_quarantined", "_decided_in"]
UNFILLED = "Added later, and not yet filled for history."


def ensure(db: Connection, table: Table, types: dict[str, str]) -> dict[str, str]:
    """Make the table able to hold columns of these types, and return its own. Nothing is narrowed or dropped."""
    present = column_types(db, table.raw)
    if not present:
        schema = Identifier(f"raw_{table.source}")
        db.execute(sql_file(__file__, "create_raw.sql", schema=schema, raw=table.raw, columns=definitions(types)))
        create_indexes(db, table)
        return column_types(db, table.raw)
    for column, type_ in types.items():
        needed = pgtypes.common(present.get(column, type_), type_)
        parts = {"raw": table.raw, "name": Identifier(column), "type": SQL(needed)}
        if column not in present:
            db.execute(sql("alter table {raw} add {name} {type}", **parts))
            _comment(db, table, column, UNFILLED)
        elif present[column] != needed:
            db.execute(sql("alter table {raw} alter {name} type {type} using {name}::{type}", **parts))
        present[column] = needed
    return present


def is_unfilled(db: Connection, table: Table) -> bool:
    """Whether a column has been listed whose history has yet to be read."""
    present = column_types(db, table.raw)
    if not present:
        return False
    if table.columns.keys() - present.keys():
        return True
    query = "select exists (select from pg_description where objoid = to_regclass(%s) and description = %s)"
    return bool(scalar(db, query, [table.raw.as_string(), UNFILLED]))


def mark_filled(db: Connection, table: Table) -> None:
    for column in ensure(db, table, table.columns):
        _comment(db, table, column, None)


def _comment(db: Connection, table: Table, column: str, note: str | None) -> None:
    db.execute(sql("comment on column {raw}.{name} is {note}", raw=table.raw, name=Identifier(column), note=note))


def create_indexes(db: Connection, table: Table) -> None:
    db.execute(sql_file(__file__, "index_raw.sql", raw=table.raw, key=names(table.key)))


def drop_indexes(db: Connection, table: Table) -> None:
    db.execute(sql("drop index {indexes}", indexes=joined(map(SQL, _indexes(db, table)))))


def summarize_new_rows(db: Connection, table: Table) -> None:
    """A block-range index knows nothing of new rows until it is told, or until a vacuum."""
    for index, method in _indexes(db, table).items():
        if method == "brin":
            db.execute("select brin_summarize_new_values(%s::regclass)", [index])


def _indexes(db: Connection, table: Table) -> dict[str, str]:
    """The table's indexes, as SQL names, with their access methods."""
    query = """
        select indexrelid::regclass::text, amname
        from pg_index
        join pg_class on pg_class.oid = indexrelid
        join pg_am on pg_am.oid = relam
        where indrelid = %s::regclass
    """
    return pairs(db, query, [table.raw.as_string()])


def flag_quarantined(db: Connection, table: Table, rows: dict[str, bool], load_id: int) -> None:
    """`rows` says, of each row's content, whether it is in quarantine. Every version with that content follows."""
    if not rows:
        return
    query = sql_file(
        __file__,
        "flag_quarantined.sql",
        raw=table.raw,
        key=names(table.key),
        key_types=definitions(table.key_types),
        contents=list(rows),
        flags=list(rows.values()),
        load_id=load_id,
    )
    db.execute(query)


def blank_personal(db: Connection, table: Table, key: str, load_id: int) -> int:
    """Blank the personal columns in every version of one row, as a change of this load. Returns how many there are."""
    query = sql(
        "update {raw} v set {blanks}, _decided_in = {load_id}"
        " from json_to_record({key}) as k({key_types}) where ({mine}) = ({given})",
        raw=table.raw,
        blanks=joined(sql("{name} = null", name=Identifier(name)) for name in table.personal),
        load_id=load_id,
        key=key,
        key_types=definitions(table.key_types),
        mine=names(table.key, "v"),
        given=names(table.key, "k"),
    )
    return db.execute(query).rowcount


def current(table: Table, mark: int) -> Composable:
    """The latest observation of each key, up to a mark, tombstones included."""
    return sql(
        "(select distinct on ({key}) * from {raw} where _load_id <= {mark} order by {key}, _observed_at desc)",
        key=names(table.key),
        raw=table.raw,
        mark=mark,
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

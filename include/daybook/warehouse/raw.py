"""The raw tables. Each mirrors its source: the current rows, one a key.

Superseded versions, tombstones and rows in quarantine are in a second table, `Table.versions`. The raw table inherits
from it, so that one name gives every version, and one `alter` changes both.
"""

import json

from psycopg.sql import SQL, Composable, Identifier

from daybook.core.postgres import (
    Connection,
    column_types,
    definitions,
    joined,
    names,
    pairs,
    scalar,
    scalars,
    sql,
    sql_file,
)
from daybook.core.sources import Table
from daybook.warehouse import raw_columns

BOOKKEEPING = ["_deleted", "_observed_at", "_day", "_load_id", "_is_quarantined", "_decided_in"]


def ensure(db: Connection, table: Table, types: dict[str, str]) -> dict[str, str]:
    """Make the table able to hold columns of these types, and return its own."""
    with db.transaction():
        if not column_types(db, table.raw):
            schema = Identifier(table.raw_schema)
            db.execute(sql_file(__file__, "create_raw.sql", schema=schema, raw=table.raw, columns=definitions(types)))
        if not column_types(db, table.versions):
            schema = Identifier(table.versions_schema)
            db.execute(sql_file(__file__, "create_versions.sql", schema=schema, raw=table.raw, versions=table.versions))
        present = raw_columns.fit(db, table, types)
        _follow_key(db, table)
    return present


def _follow_key(db: Connection, table: Table) -> None:
    """Sort all versions anew if the mirror was made for another key, or for none. Its comment remembers which."""
    key = json.dumps(table.key)
    if scalar(db, "select obj_description(%s::regclass, 'pg_class')", [table.versions.as_string()]) == key:
        return
    drop_indexes(db, table)
    create_indexes(db, table)
    _settle(db, table, sql("select distinct {key} from {versions}", key=names(table.key), versions=table.versions))
    db.execute(sql("comment on table {versions} is {key}", versions=table.versions, key=key))


def is_empty(db: Connection, table: Table) -> bool:
    return bool(scalar(db, sql("select not exists (select from {versions})", versions=table.versions)))


def settle(db: Connection, table: Table, load_id: int) -> None:
    """Make the raw table a mirror again, after this load has appended to it or flagged versions."""
    keys = "select distinct {key} from {versions} where _load_id = {load_id} or _decided_in = {load_id}"
    _settle(db, table, sql(keys, key=names(table.key), versions=table.versions, load_id=load_id), may_scan=False)


def settle_first_load(db: Connection, table: Table) -> None:
    parts = {"raw": table.raw, "versions": table.versions, "key": names(table.key), "same_key": _same_key(table)}
    _settle(db, table, sql_file(__file__, "unsettled_keys.sql", **parts))


def _same_key(table: Table) -> Composable:
    return sql("({later}) = ({own})", later=names(table.key, "later"), own=names(table.key, "version"))


def _settle(db: Connection, table: Table, keys: Composable, may_scan: bool = True) -> None:
    """Statistics know nothing of the latest load, and would have Postgres scan all of raw for its keys."""
    script = sql_file(
        __file__,
        "settle.sql",
        keys=keys,
        may_scan=may_scan,
        key=names(table.key),
        raw=table.raw,
        raw_name=table.raw.as_string(),
        versions=table.versions,
        columns=names(column_types(db, table.raw)),
    )
    db.execute(script)


def create_indexes(db: Connection, table: Table) -> None:
    for relation in (table.raw, table.versions):
        db.execute(sql_file(__file__, "index_raw.sql", relation=relation, key=names(table.key)))


def drop_indexes(db: Connection, table: Table) -> None:
    for index in _indexes(db, table):
        db.execute(sql("drop index {index}", index=SQL(index)))


def summarize_new_rows(db: Connection, table: Table) -> None:
    """A block-range index knows nothing of new rows until it is told, or until a vacuum."""
    for index, method in _indexes(db, table).items():
        if method == "brin":
            db.execute("select brin_summarize_new_values(%s::regclass)", [index])


def _indexes(db: Connection, table: Table) -> dict[str, str]:
    """The indexes of both tables, as SQL names, with their access methods."""
    query = """
        select indexrelid::regclass::text, amname
        from pg_index
        join pg_class on pg_class.oid = indexrelid
        join pg_am on pg_am.oid = relam
        where indrelid = any(%s::regclass[])
    """
    return pairs(db, query, [_both(table)])


def _both(table: Table) -> list[str]:
    return [table.raw.as_string(), table.versions.as_string()]


def flag_quarantined(db: Connection, table: Table, rows: dict[str, bool], load_id: int) -> None:
    """`rows` says, of each row's content, whether it is in quarantine. Every version with that content follows."""
    if not rows:
        return
    query = sql_file(
        __file__,
        "flag_quarantined.sql",
        versions=table.versions,
        key=names(table.key),
        key_types=definitions(table.key_types),
        contents=list(rows),
        flags=list(rows.values()),
        load_id=load_id,
    )
    db.execute(query)


def erasable_columns(db: Connection, table: Table) -> list[str]:
    """The personal ones, and those that are no longer listed, which may be personal ones under their old names."""
    columns = [column for column in column_types(db, table.raw) if column not in BOOKKEEPING]
    return [column for column in columns if table.is_erasable(column)]


def blank_personal(db: Connection, table: Table, key: str, load_id: int) -> int:
    """Blank the personal columns in every version of one row, as a change of this load. Returns how many there are."""
    query = sql(
        "update {versions} v set {blanks}, _decided_in = {load_id} where {has_key}",
        versions=table.versions,
        blanks=joined(sql("{name} = null", name=Identifier(name)) for name in erasable_columns(db, table)),
        load_id=load_id,
        has_key=has_key(table, key, "v"),
    )
    return db.execute(query).rowcount


def values_of(db: Connection, table: Table, column: str, key: str) -> list[str]:
    """Every value that this column of one row has had, as JSON."""
    query = "select distinct to_jsonb({name})::text from {versions} v where {has_key} and {name} is not null"
    return scalars(db, sql(query, versions=table.versions, name=Identifier(column), has_key=has_key(table, key, "v")))


def key_texts(db: Connection, table: Table, key: str) -> dict[str, str]:
    """Each column of a key, which is JSON, as Postgres writes it."""
    texts = joined(sql("concat({name})", name=Identifier(name)) for name in table.key)
    query = "select {texts} from json_to_record({key}) as given({key_types})"
    [row] = db.execute(sql(query, texts=texts, key=key, key_types=definitions(table.key_types)))
    return dict(zip(table.key, row, strict=True))


def has_key(table: Table, key: str, alias: str) -> Composable:
    """Whether the row of that alias has this key, which is JSON."""
    condition = "({own}) = (select * from json_to_record({key}) as given({key_types}))"
    return sql(condition, own=names(table.key, alias), key=key, key_types=definitions(table.key_types))


def at_source(table: Table, columns: list[str]) -> Composable:
    """What the source held when it was last read: the mirror, and the rows that a quarantine keeps out of it."""
    return sql_file(
        __file__,
        "at_source.sql",
        columns=names(columns),
        raw=table.raw,
        versions=table.versions,
        key=names(table.key),
        same_key=_same_key(table),
    )


def as_of(table: Table, mark: int) -> Composable:
    """The latest observation of each key, up to a mark, tombstones included."""
    return sql(
        "(select distinct on ({key}) * from {versions} where _load_id <= {mark} order by {key}, _observed_at desc)",
        key=names(table.key),
        versions=table.versions,
        mark=mark,
    )


def latest(table: Table, keys: str, mark: int) -> Composable:
    """For a lateral join: the latest observation, up to a mark, of the key in the relation aliased `keys`."""
    return sql(
        "(select * from {versions} v where ({key}) = ({wanted}) and _load_id <= {mark}"
        " order by _observed_at desc limit 1)",
        versions=table.versions,
        key=names(table.key, "v"),
        wanted=names(table.key, keys),
        mark=mark,
    )


def changed_since(table: Table, mark: Composable) -> Composable:
    """Every version of the rows that a load or a decision has changed since a mark, and so their old forms too."""
    query = """
        select * from {versions}
        where ({key}) in (select {key} from {versions} where _load_id > {mark} or _decided_in > {mark})
    """
    return sql(query, versions=table.versions, key=names(table.key), mark=mark)


def content(version: str) -> Composable:
    """A version's source columns as JSON. This is how a decision names a row."""
    return sql("(to_jsonb({version}.*) - {extra}::text[])", version=Identifier(version), extra=BOOKKEEPING)

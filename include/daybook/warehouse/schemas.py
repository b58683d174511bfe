"""The schemas that Daybook makes, and what their catalogs say."""

from dataclasses import dataclass

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, records, scalar, sql, sql_file

# What readers see.
ANALYTICS = "analytics"
# For each model, the old and the new form of every row that was rebuilt since the last publication.
CHANGES = "changes"
# The rows that an audit is looking at.
AUDIT = "daybook_audit"


@dataclass(frozen=True)
class KeyedTable:
    """A table that has a primary key."""

    name: str
    key: list[str]
    comment: str | None


def create(db: Connection) -> None:
    for schema in (ANALYTICS, CHANGES, AUDIT):
        db.execute(sql("create schema if not exists {schema}", schema=Identifier(schema)))


def change_log(table: str) -> Identifier:
    return Identifier(CHANGES, table)


def drop_relation(db: Connection, schema: str, name: str) -> None:
    """Drop a table or a view, if there is one."""
    relation = Identifier(schema, name)
    is_view = scalar(db, "select relkind = 'v' from pg_class where oid = to_regclass(%s)", [relation.as_string()])
    statement = "drop view {relation}" if is_view else "drop table if exists {relation}"
    db.execute(sql(statement, relation=relation))


def keyed_tables(db: Connection, schema: str) -> list[KeyedTable]:
    return records(db, KeyedTable, sql_file(__file__, "primary_keys.sql", schema=schema))

"""The tables that Daybook has published. It changes and drops no others."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection


def known(db: Connection) -> set[tuple[str, str]]:
    """Each by its schema and name."""
    query = """
        select nspname, relname from daybook.published_tables
        join pg_class on pg_class.oid = relation
        join pg_namespace on pg_namespace.oid = relnamespace
    """
    return {(schema, table) for schema, table in db.execute(query)}


def add(db: Connection, table: Identifier) -> None:
    db.execute("delete from daybook.published_tables where relation not in (select oid from pg_class)")
    db.execute("select daybook.adopt(%s::regclass)", [table.as_string()])

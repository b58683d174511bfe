"""The tables that Daybook has published. It changes and drops no others."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, sql_file


def keys(db: Connection) -> dict[tuple[str, str], list[str]]:
    """The primary key of each, by schema and name. It is empty if there is none."""
    return {(row.schema, row.name): row.key for row in db.execute(sql_file(__file__, "published_keys.sql"))}


def add(db: Connection, table: Identifier) -> None:
    db.execute("delete from daybook.published_tables where relation not in (select oid from pg_class)")
    db.execute("insert into daybook.published_tables values (%s::regclass)", [table.as_string()])

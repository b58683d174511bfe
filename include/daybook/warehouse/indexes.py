"""A table's indexes, by what they are and not by their names."""

from psycopg.sql import SQL, Identifier

from daybook.core.postgres import Connection, pairs, scalars, sql


def of(db: Connection, table: Identifier, with_primary_key: bool = True) -> dict[str, bool]:
    """Whether each is unique, by the part of its definition from `USING` on."""
    query = """
        select substring(pg_get_indexdef(indexrelid) from 'USING .*'), indisunique from pg_index
        where indrelid = to_regclass(%s) and (%s or not indisprimary)
        order by indisunique
    """
    return pairs(db, query, [table.as_string(), with_primary_key])


def names(db: Connection, table: Identifier) -> set[str]:
    query = "select relname from pg_index join pg_class on oid = indexrelid where indrelid = to_regclass(%s)"
    return set(scalars(db, query, [table.as_string()]))


def create(db: Connection, table: Identifier, definition: str, is_unique: bool, name: str | None = None) -> None:
    statement = sql(
        "create {unique} index {name} on {table} {definition}",
        unique=SQL("unique" if is_unique else ""),
        name=Identifier(name) if name else SQL(""),
        table=table,
        definition=SQL(definition),
    )
    db.execute(statement)

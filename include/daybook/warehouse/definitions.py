"""All of a table but its rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from psycopg.sql import SQL, Identifier

from daybook.core.postgres import Connection, definitions, names, records, scalar, sql, sql_file
from daybook.warehouse import indexes


@dataclass(frozen=True)
class Definition:
    """`columns`, `types` and `column_comments` go together, in the table's order."""

    schema: str
    table: str
    columns: list[str]
    types: list[str]
    column_comments: list[str | None]
    not_null: list[str]
    key: list[str]
    # Whether each is unique, by the part of its definition from `USING` on.
    indexes: dict[str, bool]
    readers: list[str]
    comment: str | None

    @property
    def types_by_column(self) -> dict[str, str]:
        return dict(zip(self.columns, self.types, strict=True))

    def has_columns_of(self, other: "Definition") -> bool:
        return (self.columns, self.types) == (other.columns, other.types)


def of(db: Connection, table: Identifier, index_prefix: str = "") -> Definition:
    """With the indexes whose names start so."""
    [definition] = of_each(db, [table], index_prefix).values()
    return definition


def of_each(db: Connection, tables: Iterable[Identifier], index_prefix: str = "") -> dict[str, Definition]:
    """Of those that exist, by their schemas and names."""
    wanted = [table.as_string() for table in tables]
    query = sql_file(__file__, "definition.sql", tables=wanted, index_prefix=index_prefix)
    return {f"{each.schema}.{each.table}": each for each in records(db, Definition, query)}


def create(db: Connection, table: Identifier, definition: Definition) -> None:
    """Only its columns, so that it fills fast. A type that the warehouse has lost, such as an enum, becomes text."""
    types = [each if scalar(db, "select to_regtype(%s)", [each]) else "text" for each in definition.types]
    columns = definitions(dict(zip(definition.columns, types, strict=True)))
    db.execute(sql("drop table if exists {table}; create table {table} ({columns})", table=table, columns=columns))


def complete(db: Connection, table: Identifier, definition: Definition) -> None:
    """Add its key, indexes and comments."""
    if definition.key:
        db.execute(sql("alter table {table} add primary key ({key})", table=table, key=names(definition.key)))
    for index, is_unique in definition.indexes.items():
        indexes.create(db, table, index, is_unique)
    describe(db, table, definition)


def describe(db: Connection, table: Identifier, definition: Definition) -> None:
    """Write the comments that the definition has, and leave any others."""
    if definition.comment:
        db.execute(sql("comment on table {table} is {text}", table=table, text=definition.comment))
    for column, text in zip(definition.columns, definition.column_comments, strict=True):
        if text:
            place = table + SQL(".") + Identifier(column)
            db.execute(sql("comment on column {place} is {text}", place=place, text=text))

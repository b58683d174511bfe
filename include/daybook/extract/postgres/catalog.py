"""What a Postgres source's catalog says of its tables, held against what the source file lists."""

from dataclasses import dataclass

from psycopg.sql import Identifier

from daybook.core import pgtypes
from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, pairs, records, sql_file
from daybook.core.sources import DatabaseTable


@dataclass(frozen=True)
class CatalogTable:
    """A table that the role can read at least a column of."""

    schema: str
    name: str
    key: list[str] | None
    readable: list[str]
    # The columns that an index starts with.
    indexed: list[str]
    is_writable: bool


def readable_tables(db: Connection) -> list[CatalogTable]:
    return records(db, CatalogTable, sql_file(__file__, "source_tables.sql"))


def stored_types(db: Connection, relation: Identifier) -> dict[str, str]:
    """Each column with the type that raw keeps it in."""
    return pairs(db, sql_file(__file__, "stored_types.sql", relation=relation.as_string()))


def checked_types(db: Connection, table: DatabaseTable) -> dict[str, str]:
    """The types to read the listed columns in. A wider type is carried; a missing or narrower column stops the run."""
    found = stored_types(db, Identifier(*table.origin))
    origin = ".".join(table.origin)
    file = f"include/sources/{table.source}.yml"
    if not found:
        raise Blocked(f"The source {table.source} has no table {origin}. Bring it back, or take it out of {file}.")
    for column, listed in table.columns.items():
        if column not in found:
            raise Blocked(f"{origin} no longer has the column {column}. Bring it back, or take it out of {file}.")
        if not pgtypes.holds(found[column], listed):
            raise Blocked(
                f"{origin}.{column} is now {found[column]}, not {listed}, so values may have been cut. "
                f"If that is intended, list the new type in {file}."
            )
    return {column: found[column] for column in table.columns}

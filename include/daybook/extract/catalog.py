"""What a Postgres source's catalog says of its tables, held against what the source file lists."""

from psycopg.sql import Identifier

from daybook import pgtypes
from daybook.errors import Blocked
from daybook.postgres import Connection, sql_file
from daybook.sources import Table


def stored_types(db: Connection, relation: Identifier) -> dict[str, str]:
    """Each column with the type that raw keeps it in."""
    return dict(db.execute(sql_file("stored_types", relation=relation.as_string())).fetchall())


def checked_types(db: Connection, table: Table) -> dict[str, str]:
    """The types to read the listed columns in. A wider type is carried; a missing or narrower column stops the run."""
    found = stored_types(db, Identifier(*table.origin))
    where, file = ".".join(table.origin), f"include/sources/{table.source}.yml"
    if not found:
        raise Blocked(f"The source {table.source} has no table {where}. Bring it back, or take it out of {file}.")
    for column, listed in table.columns.items():
        if column not in found:
            raise Blocked(f"{where} no longer has the column {column}. Bring it back, or take it out of {file}.")
        if not pgtypes.holds(found[column], listed):
            raise Blocked(
                f"{where}.{column} is now {found[column]}, not {listed}, so values may have been cut. "
                f"If that is intended, list the new type in {file}."
            )
    return {column: found[column] for column in table.columns}

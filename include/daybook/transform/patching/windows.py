"""A windowed model has no marks. These are the ways in which it could have been given one, for the proof to try."""

from collections.abc import Iterator

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, column_types, sql
from daybook.transform.patching import queries
from daybook.transform.patching.marks import Read


def possible_reads(db: Connection, select: str, day_type: str, timezone: str) -> Iterator[Read]:
    """Each input, by each of its expressions that has the type of the model's day column."""
    for schema, table in sorted(queries.tables(queries.parse(select))):
        types = column_types(db, Identifier(schema, table)) if schema else {}
        for name, type_ in types.items():
            forms = ["{column}"] if type_ == day_type else []
            if day_type == "date" and type_.startswith("timestamp"):
                forms = ["{column}::date", "date({column})", "({column} at time zone {zone})::date"]
            for form in forms:
                yield Read(schema, table, sql(form, column=Identifier(name), zone=timezone).as_string())

"""Writes a table as it was published, as CSV."""

from typing import IO

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, joined, names, sql
from daybook.operations.past.history import THEN
from daybook.warehouse.definitions import Definition

# What a spreadsheet would run. It runs no plain number or telephone number.
FORMULA = r"^[\t\r]|^\s*[=@]|^\s*[+-](?![\d .,()-]*$)"


def write_csv(db: Connection, then: Definition, file: IO[bytes], is_exact: bool) -> None:
    """Unless it is to be exact, a text that a spreadsheet would take for a formula gets an apostrophe first."""
    columns = [Identifier(name) if is_exact else _as_text(name, type_) for name, type_ in then.types_by_column.items()]
    order = names(then.key, "published") if then.key else sql("row(published.*)::text")
    query = "copy (select {columns} from {table} as published order by {order}) to stdout (format csv, header)"
    with db.cursor().copy(sql(query, columns=joined(columns), table=THEN, order=order)) as rows:
        file.writelines(rows)


def _as_text(name: str, type_: str) -> Composable:
    if type_.endswith("]") or not type_.startswith(("text", "character", "citext")):
        return Identifier(name)
    guarded = "case when {column} ~ {formula} then '''' || {column} else {column} end as {column}"
    return sql(guarded, column=Identifier(name), formula=FORMULA)

"""Compares tables that need have no key, and changes one by what was found.

A row is held as its image: the text of the whole row, which Postgres reads back exactly. A difference says for each
image how many copies to add or, if negative, to remove.
"""

from datetime import date

from psycopg.sql import SQL, Composable, Identifier

from daybook.core.postgres import Connection, column_types, names, pairs, scalar, sql, sql_file

# Until the transaction ends, or the next one is made.
DIFFERENCE = Identifier("pg_temp", "difference")
NO_DAY = SQL("null::date")
EVERY_ROW = SQL("true")


def start(db: Connection) -> None:
    """Make an empty difference."""
    statement = "drop table if exists {it}; create temp table {it} (image text, copies bigint) on commit drop"
    db.execute(sql(statement, it=DIFFERENCE))


def find(db: Connection, old: Identifier, new: Identifier, scope: Composable = EVERY_ROW) -> bool:
    """Make the difference that turns `old` into `new`, in the columns of `old`. Returns whether there is any."""
    start(db)
    columns = names(column_types(db, old))
    parts = {"difference": DIFFERENCE, "old": old, "new": new, "columns": columns, "scope": scope}
    db.execute(sql_file(__file__, "find_difference.sql", **parts))
    db.execute(sql("analyze {it}", it=DIFFERENCE))
    return bool(scalar(db, sql("select exists (select from {it})", it=DIFFERENCE)))


def count(db: Connection) -> tuple[int, int]:
    """How many rows the difference removes, and how many it adds."""
    query = "select coalesce(sum(greatest(-copies, 0)), 0), coalesce(sum(greatest(copies, 0)), 0) from {it}"
    [(removed, added)] = db.execute(sql(query, it=DIFFERENCE))
    return int(removed), int(added)


def remove(
    db: Connection, table: Identifier, day: Composable = NO_DAY, scope: Composable = EVERY_ROW
) -> dict[date | None, int]:
    """Returns how many rows went, by day."""
    columns = names(column_types(db, table), "was")
    parts = {"difference": DIFFERENCE, "table": table, "columns": columns, "day": day, "scope": scope}
    return pairs(db, sql_file(__file__, "remove_copies.sql", **parts))


def add(db: Connection, table: Identifier, day: Composable = NO_DAY) -> dict[date | None, int]:
    """Returns how many rows came, by day."""
    return pairs(db, sql_file(__file__, "add_copies.sql", difference=DIFFERENCE, table=table, day=day))

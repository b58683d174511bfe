"""Names the rows that fail a dbt test, by their model's key."""

import psycopg
from psycopg.sql import SQL, Composable

from daybook.core.postgres import Connection, names, scalars, sql
from daybook.transform.manifest_internals import FailedTest

SHOWN = 10
# Each of these tests selects the values that are wrong, in its first column.
BY_VALUE = ("accepted_values", "relationships", "unique")


def describe(db: Connection, test: FailedTest) -> str:
    """Empty where the test's rows cannot be traced to a key."""
    query = "select concat_ws(',', {key}) from ({rows}\n) as failing order by {key} limit {shown}"
    try:
        with db.transaction():
            db.execute("set transaction read only")
            keys = scalars(db, sql(query, key=names(test.model.key), rows=_rows(test), shown=SHOWN))
    except psycopg.ProgrammingError:
        return ""
    return f" Among them, {', '.join(test.model.key)}: {' '.join(keys)}" if keys else ""


def _rows(test: FailedTest) -> Composable:
    if not (test.column and test.kind in ("not_null", *BY_VALUE)):
        return SQL(test.sql)
    rows = sql("select * from {model} where ({where}) and ", model=test.model.relation, where=SQL(test.where or "true"))
    if test.kind == "not_null":
        return rows + sql("({column}) is null", column=SQL(test.column))
    wrong = "({column}) in (select value from ({test}\n) as wrong (value))"
    return rows + sql(wrong, column=SQL(test.column), test=SQL(test.sql))

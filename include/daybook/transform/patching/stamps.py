"""A stamp is a column of a windowed model that only says when or how its row was written, as `now() as loaded_at`.

As in dbt, it keeps its value until its day is written again. So it does not count when rows are compared.
"""

from collections import defaultdict
from datetime import date

from sqlglot import exp

from daybook.core.postgres import Connection
from daybook.transform.patching import clocks, queries

# For each stamp, its SQL in an incremental run. None if that is the same as in a whole build.
Stamps = dict[str, str | None]


def find(db: Connection, whole: exp.Expr, incremental: exp.Expr, run_date: date, day_column: str | None) -> Stamps:
    """`incremental` was compiled for `run_date`. Each day is written as if by its own run."""
    stamps: Stamps = {}
    when_incremental = _constants(incremental)
    for name, value in _constants(whole).items():
        other = when_incremental.get(name, value)
        if other != value:
            stamps[name] = _for_each_day(other, str(run_date), day_column)
        elif clocks.unsteady_calls(db, value.sql("postgres"), value):
            stamps[name] = None
    return stamps


def _constants(query: exp.Expr) -> dict[str, exp.Expr]:
    """The names that are given only to one expression, which reads no row."""
    meanings = defaultdict(set)
    for alias in query.find_all(exp.Alias):
        meanings[alias.alias].add(alias.this)
    constants = {}
    for name, (value, *others) in meanings.items():
        if not (others or value.find(exp.Column, exp.Query, exp.AggFunc, exp.Window, exp.Star)):
            constants[name] = value
    return constants


def _for_each_day(value: exp.Expr, run_date: str, day_column: str | None) -> str | None:
    def own_day(node: exp.Expr) -> exp.Expr:
        is_run_date = isinstance(node, exp.Literal) and node.name == run_date
        return exp.column(day_column, quoted=True) if day_column and is_run_date else node

    text = value.transform(own_day).sql("postgres")
    return None if run_date in text else text


def blanked(text: str, stamps: Stamps) -> str:
    """The SQL with null for each stamp that is only passed on."""
    query = queries.parse(text)
    used = {each.name for each in query.find_all(exp.Column) if not isinstance(each.parent, exp.Select)}
    for alias in query.find_all(exp.Alias):
        if alias.alias in stamps.keys() - used:
            alias.set("this", exp.null())
    return query.sql("postgres")

"""Finds the calls whose result can change while a model's inputs do not."""

from itertools import pairwise

import sqlglot
from sqlglot import exp

from daybook.core.postgres import Connection, scalars

CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
# Postgres reads these as a date or a time.
CLOCK_TEXTS = ("now", "today", "tomorrow", "yesterday")
# Postgres calls these stable, because they hold still for one statement.
STABLE_CLOCKS = {"now", "transaction_timestamp", "statement_timestamp", "current_setting"}
# What the macro `run_values` puts in the place of the run's id and time.
RUN_VALUES = {
    "00000000-0000-4000-8000-00000000da7b": "invocation_id",
    "1970-01-01 00:00:00.000001+00:00": "run_started_at",
}
UNSTEADY = """
    select distinct proname from pg_proc
    where proname = any(%s)
        and (provolatile = 'v' or (provolatile = 's' and pronamespace <> 'pg_catalog'::regnamespace))
"""


def unsteady_calls(db: Connection, text: str, query: exp.Expr) -> list[str]:
    """Clocks, random values, and functions of the user's own that are not immutable, and so may read any table."""
    words, called = _words_and_calls(text)
    found = {word.lower() for word in words} & CLOCK_WORDS
    found |= called & STABLE_CLOCKS
    found |= {name for value, name in RUN_VALUES.items() if value in text}
    found |= set(scalars(db, UNSTEADY, [list(called)]))
    for literal in query.find_all(exp.Literal):
        if literal.name.lower().strip().partition(" ")[0] in CLOCK_TEXTS:
            found.add(f"'{literal.name}'")
    for call in query.find_all(exp.Anonymous):
        if call.name.lower() == "age" and len(call.expressions) == 1:
            found.add("age")
    return sorted(found)


def own_functions(db: Connection, text: str) -> list[str]:
    """Those that it calls which are not part of Postgres, and so can be replaced."""
    query = "select proname from pg_proc where proname = any(%s) and pronamespace <> 'pg_catalog'::regnamespace"
    return scalars(db, query, [list(_words_and_calls(text)[1])])


def _words_and_calls(text: str) -> tuple[list[str], set[str]]:
    words = [token.text for token in sqlglot.tokenize(text, "postgres")]
    called = {word for word, following in pairwise(words) if following == "("}
    return words, called | {word.lower() for word in called}

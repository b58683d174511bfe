"""Finds the calls whose result can change while a model's inputs do not."""

import re
from itertools import pairwise

import sqlglot
from sqlglot import exp

from daybook.core.postgres import Connection, scalars

CLOCK_WORDS = {"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"}
# Postgres reads these as a date or a time.
CLOCK_TEXT = re.compile(r"\s*(now|today|tomorrow|yesterday)(\s|$)", re.IGNORECASE)
# What the macro `run_values` puts in the place of the run's id and time.
RUN_VALUES = {
    "00000000-0000-4000-8000-00000000da7b": "invocation_id",
    "1970-01-01 00:00:00.000001+00:00": "run_started_at",
}
# A stable function holds still for one statement. Most of Postgres's own depend only on settings, which are pinned.
# Not so those with no arguments, such as now(), and those that look at the server or its catalog.
UNSTEADY = """
    select distinct proname from pg_proc
    where proname = any(%s) and provolatile <> 'i' and (
        provolatile = 'v'
        or pronamespace <> 'pg_catalog'::regnamespace
        or pronargs = 0
        or proname ~ '^(pg_|txid_|current_|has_|to_reg)|_description$|_to_xml'
    )
"""


def unsteady_calls(db: Connection, text: str, query: exp.Expr) -> list[str]:
    """Clocks, random values, and functions of the user's own that are not immutable, and so may read any table."""
    tokens = sqlglot.tokenize(text, "postgres")
    words = [token.text for token in tokens]
    called = {word for word, following in pairwise(words) if following == "("}
    called |= {word.lower() for word in called}
    found = {word.lower() for word in words} & CLOCK_WORDS
    found |= {name for value, name in RUN_VALUES.items() if value in text}
    found |= set(scalars(db, UNSTEADY, [list(called)]))
    texts = (token.text for token in tokens if token.token_type.name.endswith("STRING"))
    found |= {f"'{each}'" for each in texts if CLOCK_TEXT.match(each)}
    for call in query.find_all(exp.Anonymous):
        if call.name.lower() == "age" and len(call.expressions) == 1:
            found.add("age")
    return sorted(found)

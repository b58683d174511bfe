"""From an expectation that failed to the rows that fail it, and to a message that names them."""

import json
import shlex
from typing import Any

from psycopg.sql import SQL, Identifier

from daybook import raw
from daybook.audit.finding import Candidate, Finding, is_let_through, let_through
from daybook.audit.suites import Check, Suite
from daybook.decisions import key_text
from daybook.postgres import definitions, names, sql_file
from daybook.sources import Table

SAMPLE_KEYS = 10
MAX_KEYS = 100_000
VIEW_NAME = "audited_rows"
VIEW = Identifier("daybook", VIEW_NAME)


def describe(candidate: Candidate, table: Table, suite: Suite, check: Check, result: dict[str, Any]) -> Finding | None:
    """None, if people have let through all that fails."""
    if "unexpected_index_query" not in result:
        # An aggregate has no rows to name, so an approval covers it until the next publication.
        item = json.dumps({"after_load": candidate.published})
        if is_let_through(candidate.db, table, check.name, item):
            return None
        message = f"{table.name} fails `{check.name}` (observed: {result.get('observed_value')})."
        return Finding(check.name, table, check.severity, message, "Fix it at the source and run again.", items=[item])
    query = sql_file(
        "failing_rows",
        unexpected=SQL(result["unexpected_index_query"].rstrip("; \n").replace("%%", "%")),
        rows=VIEW,
        key=names(table.key),
        key_types=definitions(table.key_types),
        day=Identifier(suite.day) if suite.day else None,
        latest=raw.latest(table, "failing", candidate.mark),
        content=raw.content("version"),
        let_through=let_through(table, check.name),
        limit=MAX_KEYS if check.severity in ("block", "hold") else SAMPLE_KEYS,
    )
    rows = candidate.db.execute(query).fetchall()
    return _naming(table, check, rows) if rows else None


def _naming(table: Table, check: Check, rows: list[Any]) -> Finding:
    total, days = rows[0].total, sorted({rows[0].first_day, rows[0].last_day} - {None})
    sample = [] if set(table.key) & set(table.personal) else [key_text(table, row.key) for row in rows[:SAMPLE_KEYS]]
    where = (
        f"key{'s' * (total > 1)} {', '.join(sample)}{', ...' * (total > len(sample))}"
        if sample
        else "its key is personal"
    )
    where += f"; day {days[0]}" if len(days) == 1 else f"; days {days[0]} to {days[-1]}" if days else ""
    what, them = (f"{total:,} {table.name} fail", "them") if total > 1 else (f"1 row of {table.name} fails", "it")
    # A key that starts with a dash would read as an option.
    can_list = len(sample) == total and not any(key.startswith("-") for key in sample)
    which = shlex.join(sample) if can_list else f"--check {check.name}"
    name = table.name if table.source == "shop" else f"{table.source}.{table.name}"
    return Finding(
        check.name,
        table,
        check.severity,
        f"{what} `{check.name}` ({where}).",
        f'Fix {them} at the source and run again, or:  daybook accept {name} {which} --why "..."',
        keys=[row.key for row in rows],
        items=[row.content for row in rows],
        day=days[-1] if days else None,
    )

"""From an expectation that failed to the rows that fail it, and to a message that names them."""

import json
import shlex
from dataclasses import dataclass
from datetime import date
from textwrap import shorten

from psycopg.sql import Composable, Identifier

from daybook.audit.candidate import Candidate
from daybook.audit.suites import Check, Suite
from daybook.core.keys import key_text
from daybook.core.postgres import definitions, names, real_day, records, sql_file
from daybook.core.sources import Table
from daybook.ledger import decisions
from daybook.ledger.findings import SHUTS_THE_GATE, Finding
from daybook.warehouse import raw, schemas

SAMPLE_KEYS = 10
MAX_KEYS = 100_000
OBSERVED_LENGTH = 200
# The rows that a check is run on.
VIEW_NAME = "audited_rows"
VIEW = Identifier(schemas.AUDIT, VIEW_NAME)


@dataclass(frozen=True)
class FailingRow:
    """A row's key and content as JSON, with the count and the span of days of all the rows that fail."""

    key: str
    content: str
    total: int
    first_day: date | None
    last_day: date | None


def of_rows(candidate: Candidate, table: Table, suite: Suite, check: Check, keys: Composable) -> Finding | None:
    """`keys` selects those of the rows that fail. None, if people have let them all through."""
    query = sql_file(
        __file__,
        "failing_rows.sql",
        unexpected=keys,
        rows=VIEW,
        key=names(table.key),
        key_types=definitions(table.key_types),
        day=real_day(suite.day),
        latest=raw.latest(table, "failing", candidate.mark),
        content=raw.content("version"),
        let_through=decisions.let_through(candidate.db, table, check.name),
        limit=MAX_KEYS if check.severity in SHUTS_THE_GATE else SAMPLE_KEYS,
    )
    rows = records(candidate.db, FailingRow, query)
    return _naming(candidate, table, check, rows) if rows else None


def of_aggregate(candidate: Candidate, table: Table, check: Check, observed: str) -> Finding | None:
    """An aggregate has no rows to name, so an approval covers it until the next publication."""
    item = {"after_load": candidate.published_mark}
    if item in map(json.loads, decisions.let_through(candidate.db, table, check.name)):
        return None
    message = f"{table.name} fails `{check.name}` (observed: {shorten(observed, OBSERVED_LENGTH)})."
    next_step = "Fix it at the source and run again."
    return Finding(check.name, table.source, table.name, check.severity, message, next_step, items=[json.dumps(item)])


def _naming(candidate: Candidate, table: Table, check: Check, rows: list[FailingRow]) -> Finding:
    total = rows[0].total
    sample = [] if table.has_personal_key else [key_text(table, row.key) for row in rows[:SAMPLE_KEYS]]
    where = "; ".join([_keys_named(sample, total), *_days_named(rows[0])])
    what = f"{total:,} {table.name} fail" if total > 1 else f"1 row of {table.name} fails"
    them = "them" if total > 1 else "it"

    # A key that starts with a dash would read as an option.
    can_list = len(sample) == total and not any(key.startswith("-") for key in sample)
    which = shlex.join(sample) if can_list else f"--check {check.name}"
    accept = f'daybook accept {candidate.site.name_of(table)} {which} --why "..."'
    return Finding(
        check.name,
        table.source,
        table.name,
        check.severity,
        message=f"{what} `{check.name}` ({where}).",
        next_step=f"Fix {them} at the source and run again, or:  {accept}",
        keys=[row.key for row in rows],
        items=[row.content for row in rows],
        day=rows[0].last_day,
    )


def _keys_named(sample: list[str], total: int) -> str:
    if not sample:
        return "its key is personal"
    if total == 1:
        return f"key {sample[0]}"
    listed = sample if len(sample) == total else [*sample, "..."]
    return f"keys {', '.join(listed)}"


def _days_named(row: FailingRow) -> list[str]:
    if not row.first_day:
        return []
    if row.first_day == row.last_day:
        return [f"day {row.first_day}"]
    return [f"days {row.first_day} to {row.last_day}"]

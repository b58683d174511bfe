"""What is wrong with the latest build: the models that dbt could not make, and the checks that fail."""

import json
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from daybook.core.postgres import Connection, pairs, records
from daybook.core.sources import MODELS

Severity = Literal["block", "hold", "alert", "warn"]  # "alert" warns, and tells someone
SHUTS_THE_GATE = ["block", "hold"]

# No check of a user's has a space in its name.
BROKEN = "dbt build"
BAD_SUITE = "suite file"
IN_THE_WAY = "in the way"
# In `at`, this stands for every model.
EVERYWHERE = "*"


@dataclass(frozen=True)
class Finding:
    """One check that fails on one table. For a model's table, `source` is MODELS."""

    check_name: str
    source: str
    table_name: str
    severity: Severity
    message: str
    next_step: str = ""
    # The rows that fail, and what an approval would cover. Both are JSON.
    keys: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    # The models or raw tables at which it is a failure. With none, it is a failure of its source.
    at: list[str] = field(default_factory=list)
    # The model in which those rows were found, and the raw table that has the same keys.
    model: str | None = None
    rows_of: str | None = None
    # The first few rows, as JSON, with no personal value.
    sample: str = "[]"
    # For the alert. It is not stored.
    day: date | None = None

    @property
    def sample_rows(self) -> list[dict[str, str]]:
        return list(json.loads(self.sample))

    @property
    def cause(self) -> str:
        """In a few words, with no value of any row."""
        table = label(self.source, self.table_name)
        if self.check_name == BROKEN:
            return f"dbt, which failed on {table}"
        if self.check_name == IN_THE_WAY:
            return f"something in the way of {table}"
        if self.at == [EVERYWHERE]:
            return f"a {self.check_name}"
        return f"`{self.check_name}` of {table}"


def label(source: str, table_name: str) -> str:
    if table_name == EVERYWHERE:
        return "everything"
    return table_name if source == MODELS else f"{source}.{table_name}"


def replace_audited(db: Connection, findings: list[Finding]) -> None:
    db.execute("delete from daybook.findings where check_name <> %s", [BROKEN])
    add(db, findings)


def forget(db: Connection, check: str) -> None:
    db.execute("delete from daybook.findings where check_name = %s", [check])


def add(db: Connection, findings: list[Finding]) -> None:
    query = """
        insert into daybook.findings values (
            %(check_name)s, %(source)s, %(table_name)s, %(severity)s, %(message)s, %(next_step)s, %(keys)s, %(items)s,
            %(at)s, %(model)s, %(rows_of)s, %(sample)s
        )
    """
    db.cursor().executemany(query, [vars(each) for each in findings])


def latest(db: Connection) -> list[Finding]:
    query = "select * from daybook.findings order by severity, check_name, source, table_name"
    return records(db, Finding, query)


def shutting_the_gate(db: Connection) -> list[Finding]:
    return [finding for finding in latest(db) if finding.severity in SHUTS_THE_GATE]


def broken(db: Connection) -> list[Finding]:
    return records(db, Finding, "select * from daybook.findings where check_name = %s order by table_name", [BROKEN])


def blocking_keys(db: Connection, source: str) -> dict[str, list[str]]:
    """For each table, the keys (as JSON) of the rows that keep a gate shut."""
    query = """
        select substr(rows_of, length(%(schema)s) + 1), array_agg(distinct key)
        from daybook.findings, unnest(keys) as key
        where starts_with(rows_of, %(schema)s) and severity = any(%(shutting)s)
            and jsonb_strip_nulls(key::jsonb) = key::jsonb
        group by rows_of
    """
    return pairs(db, query, {"schema": f"raw_{source}.", "shutting": SHUTS_THE_GATE})

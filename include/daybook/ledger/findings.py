"""What the latest audit found."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from daybook.core.postgres import Connection, pairs, records
from daybook.core.sources import Table

Severity = Literal["block", "hold", "alert", "warn"]  # "alert" warns, and tells someone
SHUTS_THE_GATE = ["block", "hold"]


@dataclass(frozen=True)
class Finding:
    """One check that fails on one table."""

    check_name: str
    source: str
    table_name: str
    severity: Severity
    message: str
    next_step: str = ""
    # The rows to read again at the source, and what an approval would cover. Both are JSON.
    keys: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    # For the alert. It is not stored.
    day: date | None = None


def replace(db: Connection, findings: list[Finding]) -> None:
    query = """
        insert into daybook.findings values (
            %(check_name)s, %(source)s, %(table_name)s, %(severity)s, %(message)s, %(next_step)s, %(keys)s, %(items)s
        )
    """
    db.execute("delete from daybook.findings")
    db.cursor().executemany(query, [vars(each) for each in findings])


def latest(db: Connection) -> list[Finding]:
    return records(db, Finding, "select * from daybook.findings order by severity, check_name")


def shutting_the_gate(db: Connection, table: Table) -> list[Finding]:
    query = "select * from daybook.findings where (source, table_name) = (%s, %s) and severity = any(%s)"
    return records(db, Finding, query, [table.source, table.name, SHUTS_THE_GATE])


def blocking_keys(db: Connection, source: str) -> dict[str, list[str]]:
    """For each table, the keys (as JSON) of the rows that keep the gate shut."""
    query = """
        select table_name, array_agg(distinct key)
        from daybook.findings, unnest(keys) as key
        where source = %s and severity = any(%s)
        group by table_name
    """
    return pairs(db, query, [source, SHUTS_THE_GATE])

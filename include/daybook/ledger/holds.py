"""Holds: findings that wait for a person. A hold keeps its number, and covers what it first named and no more."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from daybook.core.postgres import Connection, records
from daybook.ledger.findings import EVERYWHERE, Finding


@dataclass(frozen=True)
class Hold:
    """`items` are what its approval covers, as JSON."""

    hold_id: int
    check_name: str
    source: str
    table_name: str
    message: str
    items: list[str]
    opened_at: datetime
    closed_at: datetime | None

    def __str__(self) -> str:
        when = "Once the cause is mended" if self.table_name == EVERYWHERE else "If that is right"
        return f'Hold {self.hold_id}: {self.message}\n{when}:  daybook approve {self.hold_id} --why "..."'


def open_holds(db: Connection) -> list[Hold]:
    return records(db, Hold, "select * from daybook.holds where closed_at is null order by hold_id")


def of_findings(db: Connection, findings: list[Finding]) -> list[Hold]:
    causes = {_cause(finding, item) for finding in findings for item in finding.items}
    return [hold for hold in open_holds(db) if any(_cause(hold, item) in causes for item in hold.items)]


def update(db: Connection, findings: list[Finding], unchecked: Collection[tuple[str, str]] = ()) -> None:
    """Close the holds whose cause is gone or approved, and open one for each cause that has none.

    Those of the `unchecked` tables, each a source and a name, stay as they are.
    """
    causes = {_cause(finding, item) for finding in findings for item in finding.items}
    for hold in open_holds(db):
        named = {_cause(hold, item) for item in hold.items}
        if causes.isdisjoint(named) and (hold.source, hold.table_name) not in unchecked:
            db.execute("update daybook.holds set closed_at = now() where hold_id = %s", [hold.hold_id])
    _add(db, findings)


def _add(db: Connection, findings: list[Finding]) -> None:
    """Open a hold for each cause that has none."""
    covered = {_cause(hold, item) for hold in open_holds(db) for item in hold.items}
    for finding in findings:
        items = [item for item in finding.items if _cause(finding, item) not in covered]
        if items:
            _open(db, finding, items)


def _cause(about: Finding | Hold, item: str) -> tuple[str, ...]:
    return about.check_name, about.source, about.table_name, item


def _open(db: Connection, finding: Finding, items: list[str]) -> None:
    query = "insert into daybook.holds (check_name, source, table_name, message, items) values (%s, %s, %s, %s, %s)"
    db.execute(query, [finding.check_name, finding.source, finding.table_name, finding.message, items])

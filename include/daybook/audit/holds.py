"""Holds: findings that wait for a person. A hold keeps its number, and covers what it first named and no more."""

from typing import Any

from daybook.audit.finding import Finding
from daybook.postgres import Connection


def open_holds(db: Connection) -> list[Any]:
    return db.execute("select * from daybook.holds where closed_at is null order by hold_id").fetchall()


def update(db: Connection, findings: list[Finding]) -> None:
    """Close the holds whose cause is gone or approved, and open one for each cause that has none."""
    causes = {(each.check, each.table.source, each.table.name, item) for each in findings for item in each.items}
    covered = set()
    for hold in open_holds(db):
        named = {(hold.check_name, hold.source, hold.table_name, item) for item in hold.items}
        covered |= named
        if causes.isdisjoint(named):
            db.execute("update daybook.holds set closed_at = now() where hold_id = %s", [hold.hold_id])
    for each in findings:
        where = (each.check, each.table.source, each.table.name)
        if items := [item for item in each.items if (*where, item) not in covered]:
            db.execute(
                "insert into daybook.holds (check_name, source, table_name, message, items)"
                " values (%s, %s, %s, %s, %s)",
                [*where, each.message, items],
            )


def describe(hold: Any) -> str:
    return f'Hold {hold.hold_id}: {hold.message}\nIf that is right:  daybook approve {hold.hold_id} --why "..."'

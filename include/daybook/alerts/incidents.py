"""Opens and closes incidents, and writes their messages to the outbox."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from daybook import ledger
from daybook.contracts import Contract
from daybook.days import ONE_DAY
from daybook.postgres import Connection, scalar
from daybook.settings import Settings


@dataclass(frozen=True)
class Alert:
    """`key` tells one incident from another. `body` gives the cause and the command to paste."""

    key: str
    contract: Contract
    title: str
    body: str
    runbook: str
    day: date | None = None


def fresh_by(settings: Settings, contract: Contract, day: date) -> datetime | None:
    """When a day's data has to be published."""
    minutes = contract.deadlines.data_fresh_minutes
    starts = datetime.combine(day + ONE_DAY, settings.run_at, settings.timezone)
    return None if minutes is None else starts + timedelta(minutes=minutes)


def open_incident(db: Connection, settings: Settings, scope: str, alert: Alert) -> None:
    """Does nothing while an incident with this key is open."""
    routes, body = alert.contract.routes(settings), _full_text(db, settings, alert)
    title = f"[{settings.environment}] {alert.title}"
    with db.transaction():
        if scalar(
            db,
            "insert into daybook.incidents (scope, key, day, routes, title, body) values (%s, %s, %s, %s, %s, %s)"
            " on conflict do nothing returning true",
            [scope, alert.key, alert.day, routes, title, body],
        ):
            _post(db, routes, False, title, body)


def notify_once(db: Connection, settings: Settings, scope: str, alert: Alert) -> None:
    """For what has no recovery, such as a quiet day."""
    if not scalar(db, "select true from daybook.incidents where (scope, key) = (%s, %s)", [scope, alert.key]):
        open_incident(db, settings, scope, alert)
        db.execute("update daybook.incidents set closed_at = now() where (scope, key) = (%s, %s)", [scope, alert.key])


def open_incidents(db: Connection, scope: str | None = None) -> list[Any]:
    query = "select * from daybook.incidents where closed_at is null and scope = coalesce(%s, scope) order by 1"
    return db.execute(query, [scope]).fetchall()


def close(db: Connection, incident: Any) -> None:
    with db.transaction():
        query = "update daybook.incidents set closed_at = now() where incident_id = %s and closed_at is null"
        if db.execute(query, [incident.incident_id]).rowcount:
            body = f"Open since {incident.opened_at:%Y-%m-%d %H:%M} UTC. Nothing more to do.\n{_last_good(db)}"
            _post(db, incident.routes, True, f"Recovered: {incident.title}", body)


def sync(db: Connection, settings: Settings, scope: str, alerts: Iterable[Alert]) -> None:
    """Make these the open incidents of a scope."""
    current = {alert.key: alert for alert in alerts}
    for incident in open_incidents(db, scope):
        if incident.key not in current:
            close(db, incident)
    for alert in current.values():
        open_incident(db, settings, scope, alert)


def _full_text(db: Connection, settings: Settings, alert: Alert) -> str:
    lines = [alert.body, ""]
    if alert.day:
        deadline = fresh_by(settings, alert.contract, alert.day)
        lines += [
            f"Day: {alert.day}",
            *([f"Deadline: {deadline:%Y-%m-%d %H:%M} {settings.timezone}"] if deadline else []),
        ]
    return "\n".join(
        [*lines, _last_good(db), f"Owner: {alert.contract.owner}", f"Runbook: docs/runbook.md#{alert.runbook}"]
    )


def _last_good(db: Connection) -> str:
    publication, day = ledger.last_publication(db), ledger.latest_published_day(db)
    when = f"{publication.published_at:%Y-%m-%d %H:%M} UTC, with days up to {day}" if day else "none yet"
    return f"Last good publication: {when}"


def _post(db: Connection, routes: list[str], is_recovery: bool, title: str, body: str) -> None:
    db.execute(
        "insert into daybook.outbox (route, is_recovery, title, body) select unnest(%s::text[]), %s, %s, %s",
        [routes, is_recovery, title, body],
    )

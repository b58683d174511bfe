"""Turns alerts into incidents, and writes what their messages say."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from daybook.core.contracts import Contract
from daybook.core.days import ONE_DAY
from daybook.core.postgres import Connection
from daybook.core.settings import Settings
from daybook.ledger import incidents, publications
from daybook.ledger.coverage import latest_published_day
from daybook.ledger.incidents import Incident


@dataclass(frozen=True, kw_only=True)
class Alert:
    """`key` tells one incident from another. `body` gives the cause and the command to paste."""

    key: str
    contract: Contract
    title: str
    body: str
    runbook: str
    day: date | None = None

    def headline(self, settings: Settings) -> str:
        return f"[{settings.environment}] {self.title}"


def fresh_by(settings: Settings, contract: Contract, day: date) -> datetime | None:
    """When a day's data has to be published."""
    minutes = contract.deadlines.data_fresh_minutes
    if minutes is None:
        return None
    return datetime.combine(day + ONE_DAY, settings.run_at, settings.timezone) + timedelta(minutes=minutes)


def raise_alert(db: Connection, settings: Settings, scope: str, alert: Alert) -> None:
    """Does nothing while an incident with this key is open."""
    routes = alert.contract.routes(settings)
    body = _full_text(db, settings, alert)
    incidents.open_incident(db, scope, alert.key, alert.day, routes, alert.headline(settings), body)


def notify_once(db: Connection, settings: Settings, scope: str, alert: Alert) -> None:
    """For what has no recovery, such as a quiet day."""
    if not incidents.was_ever_opened(db, scope, alert.key):
        raise_alert(db, settings, scope, alert)
        incidents.close_quietly(db, scope, alert.key)


def recover(db: Connection, incident: Incident) -> None:
    body = f"Open since {incident.opened_at:%Y-%m-%d %H:%M} UTC. Nothing more to do.\n{_last_good(db)}"
    incidents.close(db, incident, f"Recovered: {incident.title}", body)


def sync(db: Connection, settings: Settings, scope: str, alerts: Iterable[Alert]) -> None:
    """Make these the open incidents of a scope."""
    current = {alert.key: alert for alert in alerts}
    for incident in incidents.open_incidents(db, scope):
        if incident.key not in current:
            recover(db, incident)
    for alert in current.values():
        raise_alert(db, settings, scope, alert)


def _full_text(db: Connection, settings: Settings, alert: Alert) -> str:
    lines = [alert.body, ""]
    if alert.day:
        lines.append(f"Day: {alert.day}")
        if deadline := fresh_by(settings, alert.contract, alert.day):
            lines.append(f"Deadline: {deadline:%Y-%m-%d %H:%M} {settings.timezone}")
    lines.append(_last_good(db))
    lines.append(f"Owner: {alert.contract.owner}")
    lines.append(f"Runbook: docs/runbook.md#{alert.runbook}")
    return "\n".join(lines)


def _last_good(db: Connection) -> str:
    publication = publications.last_publication(db)
    day = latest_published_day(db)
    if not (publication and day):
        return "Last good publication: none yet"
    return f"Last good publication: {publication.published_at:%Y-%m-%d %H:%M} UTC, with days up to {day}"

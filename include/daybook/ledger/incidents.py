"""Incidents, and the outbox in which their messages wait for their routes."""

from dataclasses import dataclass
from datetime import date, datetime

from daybook.core.postgres import Connection, records, scalar

# The scope of a DAG's own failures is this, followed by its id.
OF_DAG = "dag "


@dataclass(frozen=True)
class Incident:
    """Something that someone was told of. Within its `scope`, `key` tells it from the others."""

    incident_id: int
    scope: str
    key: str
    day: date | None
    routes: list[str]
    title: str
    body: str
    opened_at: datetime
    closed_at: datetime | None


@dataclass(frozen=True)
class Message:
    """What one route has yet to take."""

    message_id: int
    route: str
    is_recovery: bool
    title: str
    body: str


def open_incidents(db: Connection, scope: str | None = None) -> list[Incident]:
    query = "select * from daybook.incidents where closed_at is null and scope = coalesce(%s, scope) order by 1"
    return records(db, Incident, query, [scope])


def was_ever_opened(db: Connection, scope: str, key: str) -> bool:
    return bool(scalar(db, "select true from daybook.incidents where (scope, key) = (%s, %s)", [scope, key]))


def open_incident(
    db: Connection, scope: str, key: str, day: date | None, routes: list[str], title: str, body: str
) -> None:
    """Open it, and post its message. Does nothing while an incident with this key is open."""
    query = """
        insert into daybook.incidents (scope, key, day, routes, title, body) values (%s, %s, %s, %s, %s, %s)
        on conflict do nothing
    """
    with db.transaction():
        if db.execute(query, [scope, key, day, routes, title, body]).rowcount:
            _post(db, routes, title, body, is_recovery=False)


def close(db: Connection, incident: Incident, title: str, body: str) -> None:
    """Close it, and post this message to the routes that heard of it."""
    query = "update daybook.incidents set closed_at = now() where incident_id = %s and closed_at is null"
    with db.transaction():
        if db.execute(query, [incident.incident_id]).rowcount:
            _post(db, incident.routes, title, body, is_recovery=True)


def close_quietly(db: Connection, scope: str, key: str) -> None:
    db.execute("update daybook.incidents set closed_at = now() where (scope, key) = (%s, %s)", [scope, key])


def claim_outbox(db: Connection) -> list[Message]:
    """The waiting messages, in order. Nobody else gets them until this transaction ends."""
    if not scalar(db, "select true from daybook.outbox limit 1"):
        return []
    db.execute("lock daybook.outbox in share update exclusive mode")
    return records(db, Message, "select * from daybook.outbox order by message_id")


def mark_sent(db: Connection, message: Message) -> None:
    db.execute("delete from daybook.outbox where message_id = %s", [message.message_id])


def _post(db: Connection, routes: list[str], title: str, body: str, is_recovery: bool) -> None:
    query = "insert into daybook.outbox (route, is_recovery, title, body) select unnest(%s::text[]), %s, %s, %s"
    db.execute(query, [routes, is_recovery, title, body])

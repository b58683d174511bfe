"""Sends waiting messages through Apprise. One that a route does not take waits for the watchdog's next round."""

import logging

from daybook.errors import DaybookError
from daybook.postgres import Connection, scalar
from daybook.site import Site

log = logging.getLogger(__name__)


def send_waiting(site: Site, db: Connection) -> None:
    with db.transaction():
        # One sender at a time, so that no message goes twice and none overtakes another.
        if not scalar(db, "select true from daybook.outbox limit 1"):
            return
        db.execute("lock daybook.outbox in share update exclusive mode")
        down = set()
        for message in db.execute("select * from daybook.outbox order by message_id").fetchall():
            if message.route not in down and send(
                site, message.route, message.title, message.body, message.is_recovery
            ):
                db.execute("delete from daybook.outbox where message_id = %s", [message.message_id])
            else:
                down.add(message.route)


def send(site: Site, route: str, title: str, body: str, is_recovery: bool = False) -> bool:
    import apprise

    try:
        notifier = apprise.Apprise(site.secret_of(route))
    except DaybookError as error:
        log.warning("%s", error)
        return False
    kind = apprise.NotifyType.SUCCESS if is_recovery else apprise.NotifyType.FAILURE
    is_sent = bool(notifier.notify(body, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT))
    if not is_sent:
        log.warning("The alert route %s did not take the message %r. Check its Connection.", route, title)
    return is_sent

"""Sends waiting messages through Apprise. One that a route does not take waits for the watchdog's next round."""

import logging

from daybook.core.errors import DaybookError
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import incidents

log = logging.getLogger(__name__)


def send_waiting(site: Site, db: Connection) -> None:
    """One sender at a time, so that no message goes twice and none overtakes another."""
    down = set()
    with db.transaction():
        for message in incidents.claim_outbox(db):
            if message.route in down:
                continue
            if send(site, message.route, message.title, message.body, message.is_recovery):
                incidents.mark_sent(db, message)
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

"""Sends waiting messages through Apprise. One that a route does not take waits for the watchdog's next round."""

import logging

from daybook.core.errors import DaybookError
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import incidents

log = logging.getLogger(__name__)

CUT = "\n[...]\n"
# An alert ends with its day, its deadline and its runbook.
TAIL_BYTES = 300
# For the markup that a route puts around a message.
SPARE_BYTES = 30
IN_SHORT = "The rest was refused. See:  daybook status"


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
    """A route that refuses the body gets the title alone, so that one message cannot keep back all later ones."""
    import apprise

    try:
        notifier = apprise.Apprise(site.secret_of(route))
    except DaybookError as error:
        log.warning("%s", error)
        return False
    room = min((server.body_maxlen for server in notifier), default=0) - len(title.encode()) - SPARE_BYTES
    kind = apprise.NotifyType.SUCCESS if is_recovery else apprise.NotifyType.FAILURE
    for text in (shortened(body, room), IN_SHORT):
        if notifier.notify(text, title, notify_type=kind, body_format=apprise.NotifyFormat.TEXT):
            return True
    log.warning("The alert route %s did not take the message %r. Check its Connection.", route, title)
    return False


def shortened(body: str, size: int) -> str:
    """To at most that many bytes, by cutting out its middle."""
    data = body.encode()
    if len(data) <= size:
        return body
    tail = min(TAIL_BYTES, size // 2)
    head = size - tail - len(CUT)
    if head <= 0:
        return IN_SHORT
    return data[:head].decode(errors="ignore") + CUT + data[-tail:].decode(errors="ignore")

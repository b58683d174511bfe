"""\
"Data ready" events. Like the Assets they follow the ledger, so the two cannot disagree.

Each route hears of each publication in order and at least once. One that is down is tried again by the watchdog.
"""

import json
import logging
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx

from daybook.core import extras
from daybook.core.errors import DaybookError
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import deliveries
from daybook.ledger.publications import Publication, with_schema

Sender = Callable[[Publication], None]

TIMEOUT_SECONDS = 10
LINEAGE = "openlineage"

# httpx logs each request's URL, and a webhook's URL is a secret.
logging.getLogger("httpx").setLevel(logging.WARNING)


def deliver(site: Site, db: Connection) -> dict[str, str]:
    """Send what each route is owed. Returns why, for each route that did not take it."""
    senders: dict[str, Sender] = {route: partial(_send, site, route) for route in site.settings.event_routes}
    if site.settings.lineage:
        from daybook.publish import lineage

        senders[LINEAGE] = partial(lineage.emit, site, db)
    failures = {}
    for route, send in senders.items():
        deliveries.start_at_latest(db, route)
        try:
            while _send_next(db, route, send):
                pass
        except Exception as error:  # whatever a route does, the publication stands and the event stays owed
            failures[route] = str(error) if isinstance(error, DaybookError) else type(error).__name__
    return failures


def _send_next(db: Connection, route: str, send: Sender) -> bool:
    with db.transaction():
        publication = deliveries.claim_next(db, route)
        if publication:
            send(publication)
            deliveries.advance(db, route, publication.publication_id)
    return publication is not None


def idempotency_key(publication: Publication) -> str:
    return f"daybook-{publication.publication_id}-{publication.published_at:%Y%m%dT%H%M%S%f}"


def _send(site: Site, route: str, publication: Publication) -> None:
    url = site.secret_of(route)
    key = idempotency_key(publication)
    event = {
        "id": key,
        "type": "daybook.data_ready",
        "environment": site.settings.environment,
        "publication": publication.publication_id,
        "published_at": publication.published_at.isoformat(),
        "tables": [with_schema(table) for table in publication.tables],
        "days": [str(day) for day in publication.days],
    }
    if url.startswith("kafka://"):
        _produce(url, key, event)
        return
    response = httpx.post(url, json=event, headers={"Idempotency-Key": key}, timeout=TIMEOUT_SECONDS)
    if not response.is_success:
        raise DaybookError(f"it answered {response.status_code}")


def _produce(url: str, key: str, event: dict[str, Any]) -> None:
    """`url` is kafka://HOST:PORT[,HOST:PORT]/TOPIC, and its query holds any further librdkafka settings."""
    extras.require("kafka")
    from confluent_kafka import Producer

    address = urlsplit(url)
    safe = {"bootstrap.servers": address.netloc, "enable.idempotence": True, "enable.metrics.push": False}
    producer = Producer(safe | dict(parse_qsl(address.query)))
    outcomes = []
    producer.produce(
        address.path.lstrip("/"),
        json.dumps(event).encode(),
        key=b"daybook",  # one key, so one partition, so in order
        headers={"Idempotency-Key": key},
        on_delivery=lambda error, _: outcomes.append(error),
    )
    producer.flush(TIMEOUT_SECONDS)
    if outcomes != [None]:
        raise DaybookError("Kafka did not acknowledge the event")

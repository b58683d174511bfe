"""How much of its log each source keeps for Daybook."""

from contextlib import suppress

import psycopg

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import PostgresSource, Source
from daybook.extract.postgres.log import setup
from daybook.ledger import slots

MEGABYTE = 2**20


def megabytes(site: Site, db: Connection, source: Source) -> float | None:
    """None if it has no slot, or cannot be asked."""
    slot = slots.of_source(db, source.name)
    if not (slot and isinstance(source, PostgresSource)):
        return None
    with suppress(psycopg.OperationalError):
        held = setup.held_bytes(site, source, slot.name)
        return None if held is None else round(held / MEGABYTE, 1)
    return None

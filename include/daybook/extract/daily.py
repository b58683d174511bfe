"""Lands a run's days, one object a table and day, from a source of any kind."""

from collections.abc import Collection
from datetime import date

from daybook.core.days import Days
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.extract.kinds import extractor_of
from daybook.extract.protocol import Request
from daybook.ledger import decisions, findings, loads, locks
from daybook.ledger.coverage import coverage


def days_to_read(site: Site, source: Source, days: Collection[date], reextract: bool) -> list[date]:
    """A published day is left alone, unless that is asked for or its source knows it to be stale."""
    with site.warehouse() as db:
        left_alone = set() if reextract else coverage(db, source.name).settled.intersection(days)
        stale = extractor_of(site, source).stale_days(db, left_alone)
    return sorted((set(days) - left_alone) | stale)


def extract(
    site: Site,
    source: Source,
    days: Days,
    *,
    reextract: bool = False,
    is_scheduled: bool = False,
    leave: Collection[date] = (),
) -> str:
    """Read these days, less those in `leave`, and the rows that block the gate. Returns a summary."""
    extractor = extractor_of(site, source)
    wanted = days_to_read(site, source, [day for day in days if day not in leave], reextract)
    with locks.extracting(site) as db:
        blocking = findings.blocking_keys(db, source.name)
        unread = loads.unread_days_by_table(db, source)
        if not (wanted or blocking or unread or extractor.has_more_to_read(db)):
            return f"{days}: published already, so the source was left alone"
        request = Request(wanted, is_scheduled, blocking, decisions.erased_keys(db, source.name), unread)
        return f"{days}: {extractor.land(request)}"

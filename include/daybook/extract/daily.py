"""Lands a run's days, one object a table and day, from a source of any kind."""

from collections.abc import Collection
from datetime import date
from itertools import chain

from daybook.core.days import Days, last_ended
from daybook.core.errors import Refused
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.extract.kinds import extractor_of
from daybook.extract.protocol import Request
from daybook.ledger import decisions, extracts, findings, landings, loads, locks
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
    """Read these days, less those in `leave`, and the rows that block the gate. Returns a summary.

    If they reach the latest day that has ended, today so far is read with them, from the same snapshot.
    """
    wanted = days_to_read(site, source, [day for day in days if day not in leave], reextract)
    return f"{days}: {_land(site, source, wanted, days.last, is_scheduled, reextract)}"


def extract_today(site: Site, source: Source) -> str:
    if not source.can_read_today:
        raise Refused(f"{source.name} is no database, so it can only be read a whole day at a time.")
    return _land(site, source, [], date.max, is_scheduled=False, is_again=False)


def _land(site: Site, source: Source, wanted: list[date], last_day: date, is_scheduled: bool, is_again: bool) -> str:
    extractor = extractor_of(site, source)
    with locks.extracting(site) as db:
        yesterday = last_ended(site.settings, locks.present(db))
        reaches_now = source.can_read_today and last_day >= yesterday
        blocking = findings.blocking_keys(db, source.name)
        unread = loads.unread_days_by_table(db, source)
        if not (wanted or reaches_now or blocking or unread or extractor.has_more_to_read(db)):
            return "published already, so the source was left alone"
        erased = decisions.erased_keys(db, source.name)
        first_day = min([yesterday, *wanted, *chain(*unread.values())])
        with extracts.noted(db, source.name, first_day) as extract_id:
            summary = extractor.land(Request(wanted, is_scheduled, blocking, erased, unread, reaches_now, is_again))
            # No load follows a refresh that has found nothing.
            if reaches_now and not landings.are_waiting(db, source.name):
                extracts.forget(db, extract_id)
        return summary

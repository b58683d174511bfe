"""Lands a run's days, one object a table and day, from a source of any kind."""

from collections.abc import Collection
from datetime import date

from daybook import ledger
from daybook.days import Days
from daybook.extract import database, drops, http
from daybook.extract.landing import Request
from daybook.site import Site
from daybook.sources import Source

KINDS = {"postgres": database.land, "http": http.land, "files": drops.land}


def days_to_read(site: Site, source: Source, days: Collection[date], reextract: bool) -> list[date]:
    """A published day is left alone, unless that is asked for or its files have been corrected."""
    with site.warehouse() as db:
        published = ledger.published_days(db, source.name)
        wanted = {day for day in days if reextract or day not in published}
        # Only a database can be asked for single rows. Elsewhere a blocking row is read again with its day.
        if source.kind != "postgres" and ledger.blocking_keys(db, source.name):
            wanted |= ledger.loaded_days(db, source.name) - published
    if source.kind == "files":
        wanted |= drops.corrected_days(site, source, set(days) - wanted)
    return sorted(wanted)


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
    wanted = days_to_read(site, source, [day for day in days if day not in leave], reextract)
    with site.warehouse() as db:
        request = Request(
            wanted, is_scheduled, ledger.blocking_keys(db, source.name), ledger.hold_erasures(db, source.name)
        )
        if not wanted and not request.blocking and not database.unfilled_tables(db, source):
            return f"{days}: published already, so the source was left alone"
        return f"{days}: {KINDS[source.kind](site, source, request)}"

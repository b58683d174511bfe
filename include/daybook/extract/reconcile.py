"""Finds what daily runs missed: hard deletes, late commits, null cursors, silent edits and corrected files."""

from datetime import date

from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.extract.kinds import extractor_of
from daybook.extract.protocol import Request
from daybook.ledger import decisions, extracts, loads, locks
from daybook.ledger.coverage import coverage
from daybook.warehouse import raw_columns


def reconcile(site: Site, source: Source) -> str:
    """Land whatever the source now holds and raw does not. Returns a summary."""
    with locks.extracting(site) as db:
        loaded = coverage(db, source.name).loaded
        if not loaded:
            return "no day has landed yet, so there is nothing to compare"
        extractor = extractor_of(site, source)
        erased = decisions.erased_keys(db, source.name)
        unread = loads.unread_days_by_table(db, source)
        # From the first day on, so that the load also finds an object which no extract has noted.
        with extracts.noted(db, source.name, date.min):
            # A log is left to the next run: the comparison finds all that it holds.
            if unread or any(raw_columns.are_unfilled(db, table) for table in source.tables.values()):
                extractor.land(Request([], erased=erased, unread=unread))
            return extractor.reconcile(loaded, erased)

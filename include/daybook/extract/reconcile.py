"""Finds what daily runs missed: hard deletes, late commits, null cursors, silent edits and corrected files."""

from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.extract.kinds import extractor_of
from daybook.ledger import decisions, locks
from daybook.ledger.coverage import coverage


def reconcile(site: Site, source: Source) -> str:
    """Land whatever the source now holds and raw does not. Returns a summary."""
    with locks.extracting(site) as db:
        loaded = coverage(db, source.name).loaded
        if not loaded:
            return "no day has landed yet, so there is nothing to compare"
        return extractor_of(site, source).reconcile(loaded, decisions.erased_keys(db, source.name))

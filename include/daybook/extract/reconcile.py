"""Finds what daily runs missed: hard deletes, late commits, null cursors, silent edits and corrected files."""

from daybook import ledger
from daybook.days import ONE_DAY, midnight
from daybook.extract import database, drops, http
from daybook.extract.landing import Request
from daybook.extract.snapshot import snapshot
from daybook.site import Site
from daybook.sources import Source


def reconcile(site: Site, source: Source) -> str:
    """Land whatever the source now holds and raw does not. Returns a summary."""
    with site.warehouse() as db:
        landed, erased = ledger.loaded_days(db, source.name), ledger.hold_erasures(db, source.name)
        if not landed:
            return "no day has landed yet, so there is nothing to compare"
        if source.kind == "http":
            return http.land(site, source, Request(sorted(landed)[-source.look_back_days :], erased=erased))
        if source.kind == "files":
            return drops.land(site, source, Request(sorted(drops.corrected_days(site, source, landed)), erased=erased))
        with snapshot(site, source, midnight(max(landed) + ONE_DAY, site.settings.timezone), erased) as view:
            found = {
                name: database.land_differences(site, view, table, landed) for name, table in source.tables.items()
            }
    differences = ", ".join(f"{rows:,} of {name}" for name, rows in found.items() if rows)
    return f"rows that differed: {differences}" if differences else "the warehouse matches the source"

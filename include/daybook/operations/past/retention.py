"""Deletes the files of tables that no publication within `history_days` needs."""

from datetime import datetime

from daybook.core.site import Site
from daybook.lake import paths
from daybook.ledger import archive, locks, publications
from daybook.operations.past import history


def forget_old(site: Site, now: datetime) -> int:
    """Returns how many files went. Publications' records and the sources' rows stay: a restore needs them all."""
    if not site.settings.history_days:
        return 0
    with locks.locked(site, "the cleaning of history") as db:
        oldest = history.oldest_kept(site.settings, db, now)
        # Each later publication goes on from the one before it, unless it is a rollback.
        kept = publications.between(db, oldest - 1, None)
        starts = [each.publication_id for each in kept if each.publication_id == oldest or each.restores]
        first_needed: dict[str, int] = {}
        for record in (archive.read_publication(site.lake, each) for each in starts):
            if not (record and record.copies):
                return 0
            for folder, whole in record.whole_copies.items():
                first_needed[folder] = min(whole, first_needed.get(folder, whole))

        old = []
        for path in site.lake.etags(paths.COPIES):
            folder, publication_id = paths.copy_in(path)
            if publication_id < min(oldest, first_needed.get(folder, oldest)):
                old.append(path)
        for path in old:
            site.lake.delete(path)
    return len(old)

"""Holds the lake against the ledger, and writes what it has lost again from the warehouse."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from zlib import crc32

from botocore.exceptions import ClientError

from daybook.core.contracts import required_contract
from daybook.core.postgres import Connection
from daybook.core.s3 import Store, is_unreadable
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.lake import copies as files
from daybook.lake import paths
from daybook.ledger import archive, copies, decisions, loads, locks, publications
from daybook.operations import damage, rewriting
from daybook.operations.alerts import raising
from daybook.operations.alerts.raising import Alert
from daybook.operations.damage import Batches, Damage

# Every object is looked for each day. It is read if it is this recent, and else once in so many days.
RECENT = timedelta(days=2)
READ_EVERY_DAYS = 30
SHOWN = 5


@dataclass(frozen=True)
class Losses:
    """What the lake lacks, or has damaged."""

    objects: list[Damage]
    publications: list[int]
    decisions: list[int]
    # For a table's folder, the file without which it cannot be restored.
    copies: dict[str, str]

    @property
    def paths(self) -> list[str]:
        records = [*map(paths.publication_path, self.publications), *map(paths.decision_path, self.decisions)]
        return [*(each.path for each in self.objects), *records, *self.copies.values()]

    def __str__(self) -> str:
        more = f" and {len(self.paths) - SHOWN:,} more" if len(self.paths) > SHOWN else ""
        return ", ".join(self.paths[:SHOWN]) + more


def find(lake: Store, db: Connection, source: Source, now: datetime) -> Losses:
    """Among that source's objects, and those of all sources: records, and copies of tables."""
    # The ledger is read first, so that whatever it names was in the lake before the listing.
    batches = [each for each in loads.batches_between(db, 0, loads.last_load(db)) if each.source == source.name]
    published = publications.between(db, 0, None)
    decided = decisions.history(db)
    chains = {folder: copy.files for folder, copy in copies.by_folder(db).items()}
    prefixes = [prefix for table in source.tables.values() for prefix in paths.of_table(table)]
    listed = {path for prefix in (*prefixes, paths.LEDGER, paths.COPIES) for path in lake.etags(prefix)}

    def is_due(path: str, written_at: datetime) -> bool:
        has_turn = crc32(path.encode()) % READ_EVERY_DAYS == now.toordinal() % READ_EVERY_DAYS
        return has_turn or path not in listed or now - written_at < RECENT

    def is_lost(path: str, written_at: datetime, is_sound: Callable[[Store, str], bool]) -> bool:
        try:
            return is_due(path, written_at) and not is_sound(lake, path)
        except ClientError as error:
            if is_unreadable(error):
                return True
            raise

    wanted: Batches = defaultdict(set)
    for batch in batches:
        if batch.table_name in source.tables and is_due(batch.path, batch.observed_at):
            wanted[batch.path].add(batch.observed_at)
    times = {each.publication_id: each.published_at for each in published}
    return Losses(
        objects=damage.inspect(lake, wanted),
        publications=[
            each for each, at in times.items() if is_lost(paths.publication_path(each), at, archive.is_sound)
        ],
        decisions=[
            each.decision_id
            for each in decided
            if is_lost(paths.decision_path(each.decision_id), each.decided_at, archive.is_sound)
        ],
        copies={
            folder: paths.copy_path(folder, each)
            for folder, chain in chains.items()
            for each in chain
            if is_lost(paths.copy_path(folder, each), times.get(each, now), files.is_sound)
        },
    )


def check_and_mend(site: Site, source: Source, now: datetime) -> str | None:
    """Says what was lost, if anything was. The next publication copies a table whole if its files were."""
    with site.warehouse() as db:
        losses = find(site.lake, db, source, now)
    if not losses.paths:
        return None
    with locks.locked(site, "the lake's check") as db:
        for each in losses.objects:
            rewriting.rewrite_object(site.lake, db, source, each)
        for publication in publications.between(db, 0, None):
            if publication.publication_id in losses.publications:
                archive.write_publication(site.lake, archive.record_of(db, publication))
        for decision_id in losses.decisions:
            archive.write_decision(site.lake, decisions.with_items(db, decision_id))
        for folder in losses.copies:
            copies.forget(db, folder)
        site.lake.sync()
        said = f"The lake had lost {losses}. That is written again from the warehouse."
        alert = Alert(
            key=f"lake {now}",
            contract=required_contract(site, source.reconcile_dag),
            title="The lake had lost objects",
            body=said,
            runbook="the-lake-had-lost-objects",
        )
        raising.notify_once(db, site.settings, "checks", alert)
    return said

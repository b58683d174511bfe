"""What the lake has for a restore, and what it lacks."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise

from daybook.core.errors import Refused
from daybook.core.site import Site
from daybook.lake import paths
from daybook.lake.objects import Damaged, LakeObject
from daybook.ledger import archive
from daybook.ledger.archive import PublicationRecord
from daybook.ledger.decisions import Decision
from daybook.operations import damage
from daybook.operations.damage import Batches


@dataclass(frozen=True)
class Inventory:
    """`batches` are those that were published, can be read, and belong to a table that the project still lists."""

    records: list[PublicationRecord]
    batches: Batches
    published_decisions: list[Decision]
    later_decisions: list[Decision]
    problems: list[str]


def take(site: Site, next_publication: int) -> Inventory:
    """`next_publication` is the warehouse's, which may know that the latest records are lost."""
    lake = site.lake
    damaged: list[str] = []
    records = archive.read_publications(lake, damaged)
    made = archive.read_decisions(lake, damaged)
    made = sorted([*made, *archive.erasures_from_receipts(lake, made)], key=lambda each: each.decision_id)
    damaged = [path for path in damaged if path not in {paths.decision_path(each.decision_id) for each in made}]
    if not (records or made or damaged):
        raise Refused(f"{lake.url} holds no publication. Check lake_url, or load the history with `daybook run`.")
    ids = [0, *(record.publication.publication_id for record in records), next_publication]
    missing = [paths.publication_path(each) for low, high in pairwise(ids) for each in range(low + 1, high)]
    records = _bridge_gaps(site, records, made)

    published = {each for record in records for each in record.decisions}
    missing += map(paths.decision_path, sorted(published - {decision.decision_id for decision in made}))
    problems = [_lost_record(lake.url, path) for path in dict.fromkeys([*missing, *damaged])]

    batches = _published_batches(site, records)
    for each in damage.inspect(lake, batches):
        problems.append(each.problem)
        if not each.is_readable:
            del batches[each.path]
    known = {decision.decision_id for decision in made}
    usable = [decision for decision in made if decision.revokes is None or decision.revokes in known]
    return Inventory(
        records,
        batches,
        published_decisions=[decision for decision in usable if decision.decision_id in published],
        later_decisions=[
            decision for decision in usable if decision.decision_id > passed_mark(records, decision.source)
        ],
        problems=problems,
    )


def passed_mark(records: list[PublicationRecord], source: str) -> int:
    """The highest load of that source that any of them let through."""
    return max((record.publication.mark_of(source) for record in records), default=0)


def _lost_record(url: str, path: str) -> str:
    lapses = " Without it, that decision lapses: a row that it kept in quarantine is checked and published again."
    return f"{url}/{path} is missing or damaged.{lapses if path.startswith(paths.DECISIONS) else ''}"


def _bridge_gaps(site: Site, records: list[PublicationRecord], made: list[Decision]) -> list[PublicationRecord]:
    """The record after a lost one takes over what no record names, and had landed or been decided by its time."""
    named = {batch for record in records for batch in record.batches}
    elsewhere = {each for record in records for each in record.decisions}
    elsewhere |= {each.decision_id for each in made if each.decision_id > passed_mark(records, each.source)}
    bridged = []
    mark = 0
    for record in records:
        if record.after_mark != mark:
            landed = _landed(site)
            # What a source that was kept back had landed may never have passed.
            behind = tuple(prefix for source in record.publication.behind for prefix in paths.of_source(source))
            earlier = {(path, at) for path, at in landed - named if at <= record.publication.published_at}
            batches = {(path, at) for path, at in earlier if not path.startswith(behind)}
            named |= batches
            decided = [each.decision_id for each in made if mark < each.decision_id <= record.after_mark]
            decided = [each for each in decided if each not in elsewhere]
            record = replace(record, batches=[*batches, *record.batches], decisions=[*decided, *record.decisions])
        bridged.append(record)
        mark = record.publication.mark
    return bridged


def _landed(site: Site) -> set[archive.BatchName]:
    found = set()
    for prefix in _prefixes(site):
        for path in site.lake.etags(prefix):
            with suppress(Damaged), LakeObject(site.lake, path) as landed:
                found |= {(path, at) for at in landed.by_time}
    return found


def _published_batches(site: Site, records: list[PublicationRecord]) -> Batches:
    prefixes = _prefixes(site)
    batches = defaultdict(set)
    for record in records:
        for path, observed_at in record.batches:
            if path.startswith(prefixes):
                batches[path].add(observed_at)
    return batches


def _prefixes(site: Site) -> tuple[str, ...]:
    return tuple(prefix for table in site.tables for prefix in paths.of_table(table))

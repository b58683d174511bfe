"""Rebuilds the warehouse from the lake alone, to the last publication."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from daybook.core.errors import Blocked, Refused
from daybook.core.postgres import Connection, sql
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.core.threads import map_ahead
from daybook.lake import paths
from daybook.lake.copies import Unreadable
from daybook.lake.objects import Damaged, LakeObject
from daybook.ledger import archive, copies, decisions, loads, locks, publications, schema, stateful
from daybook.ledger.archive import PublicationRecord
from daybook.ledger.decisions import Decision
from daybook.load.loading import load_objects
from daybook.operations import gate
from daybook.operations.decisions import apply
from daybook.publish import publication, putting_back, tables
from daybook.transform.build import Request, build
from daybook.warehouse import raw

OBJECTS_AT_ONCE = 3
UNLESS_SKIPPED = "Nothing was changed. Put them back, or restore without them:  daybook restore --skip-damaged"

# For each lake object, the times of its batches that were published.
Batches = dict[str, set[datetime]]


@dataclass(frozen=True)
class Damage:
    """Why an object cannot give all that was published from it. One that is readable still gives the rest."""

    path: str
    problem: str
    is_readable: bool = False


def restore(site: Site, skip_damaged: bool = False) -> str:
    """What was landed and not published stays in the lake, for the next run to load and judge."""
    with locks.locked(site, "restore") as db:
        records = _whole_chain(site.lake)
        last = records[-1]
        batches = _published_batches(site, records)
        damage = _inspect(site.lake, batches)
        notes = [each.problem for each in damage]
        if notes and not skip_damaged:
            raise Blocked("\n".join([*notes, UNLESS_SKIPPED]))
        if notes:
            notes.append("Raw lacks their rows. Before the next run publishes that, fetch them:  daybook reconcile")
        for each in damage:
            if not each.is_readable:
                del batches[each.path]
        published, later = _read_decisions(site.lake, records)

        with db.transaction():
            _refill(site, db, records, batches, published)
            lost = _put_tables_back(site.lake, db, last)
            if lost and not skip_damaged:
                raise Blocked("\n".join([*lost, UNLESS_SKIPPED]))
        try:
            notes += lost + _build_models(site, db, last, has_tables=last.copies is not None and not lost)
        finally:
            _put_back(site, db, later)

    shown = last.publication
    summary = (
        f"Restored publication {shown.publication_id} of {shown.published_at:%Y-%m-%d %H:%M} UTC,"
        f" from {len(batches):,} objects."
    )
    return "\n".join([summary, *notes])


def _whole_chain(lake: Store) -> list[PublicationRecord]:
    records = archive.read_publications(lake)
    if not records:
        raise Refused(f"{lake.url} holds no publication. Check lake_url, or load the history with `daybook run`.")
    mark = 0
    for record in records:
        if record.after_mark != mark:
            raise _missing(lake, paths.publication_path(record.publication.publication_id - 1))
        mark = record.publication.mark
    return records


def _read_decisions(lake: Store, records: list[PublicationRecord]) -> tuple[list[Decision], list[Decision]]:
    """The decisions that were published, and those that were made since."""
    made = archive.read_decisions(lake)
    published = {each for record in records for each in record.decisions}
    if lost := published - {decision.decision_id for decision in made}:
        raise _missing(lake, paths.decision_path(min(lost)))
    later = [decision for decision in made if decision.decision_id > records[-1].publication.mark]
    return [decision for decision in made if decision.decision_id in published], later


def _missing(lake: Store, path: str) -> Blocked:
    return Blocked(f"{lake.url}/{path} is missing. Nothing was changed. Put it back.")


def _published_batches(site: Site, records: list[PublicationRecord]) -> Batches:
    """Those of the tables that the project still lists."""
    prefixes = tuple(prefix for table in site.tables for prefix in paths.of_table(table))
    batches = defaultdict(set)
    for record in records:
        for path, observed_at in record.batches:
            if path.startswith(prefixes):
                batches[path].add(observed_at)
    return batches


def _inspect(lake: Store, batches: Batches) -> list[Damage]:
    def inspect(path: str) -> Damage | None:
        try:
            with LakeObject(lake, path) as found:
                if batches[path] <= found.by_time.keys():
                    return None
        except lake.client.exceptions.NoSuchKey:
            return Damage(path, f"{lake.url}/{path} is missing.")
        except Damaged as error:
            return Damage(path, str(error).splitlines()[0])
        return Damage(path, f"{lake.url}/{path} lacks rows that were published from it.", is_readable=True)

    return [damage for damage in map_ahead(inspect, list(batches), OBJECTS_AT_ONCE) if damage]


def _refill(
    site: Site, db: Connection, records: list[PublicationRecord], batches: Batches, made: list[Decision]
) -> None:
    """Make the ledger and raw what they were at the last publication."""
    *earlier, last = [record.publication for record in records]
    schema.clear(db)
    loads.add_load(db, last.mark)
    for each in earlier:
        publications.put_back(db, replace(each, announced_at=each.published_at))
    # Whether downstream heard of the last one is not known, so it will hear again.
    publications.put_back(db, last)
    for table in site.tables:
        raw.ensure(db, table, table.columns)
        db.execute(sql("truncate {versions}", versions=table.versions))
        own = {path: times for path, times in batches.items() if path.startswith(paths.of_table(table))}
        load_objects(site.lake, db, table, sorted(own), last.mark, only=own)
    _put_back(site, db, made)


def _put_back(site: Site, db: Connection, made: list[Decision]) -> None:
    for decision in made:
        with db.transaction():
            decisions.add(db, decision)
            apply(site, db, decision)


def _put_tables_back(lake: Store, db: Connection, last: PublicationRecord) -> list[str]:
    """The published and the stateful ones. Returns a sentence for each that the lake cannot give."""
    states = {copies.STATEFUL + table.name: table for table in last.stateful}
    found = {}
    lost = []
    for folder, publication_id in (last.copies or {}).items():
        try:
            if folder in states:
                found[folder] = putting_back.state(lake, db, states[folder], publication_id)
                stateful.save(db, states[folder])
            else:
                found[folder] = putting_back.published(lake, db, folder, publication_id)
        except Unreadable as error:
            lost.append(str(error))
    if last.copies is not None:
        places = [
            folder.removeprefix(copies.PUBLISHED).partition(".") for folder in last.copies if folder not in states
        ]
        tables.drop_others(db, {(schema, table) for schema, _, table in places})
    copies.replace(db, found)
    return lost


def _build_models(site: Site, db: Connection, last: PublicationRecord, has_tables: bool) -> list[str]:
    """Build the private tables. Published ones that the lake did not give have to come from these, through the gate."""
    request = Request(last.run_days, is_restore=True)
    if not has_tables:
        build(site, db, request)
        outcome = gate.let_through(site, db)
        return [outcome.summary] if outcome.is_held else []
    try:
        build(site, db, request)
    except Blocked as error:
        return [f"The published tables are back, but today's models cannot be built. {error}"]
    rebuilt = gate.finished_build(db)
    with db.transaction():
        if differing := [name for name, model in rebuilt.marts.items() if not tables.equals_model(db, model)]:
            return [
                f"Today's models give other rows for {', '.join(differing)}. The next run checks and publishes them."
            ]
        publication.close(db, rebuilt)
    return []

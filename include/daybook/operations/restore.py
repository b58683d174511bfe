"""Rebuilds the warehouse from the lake alone, to the last publication."""

from contextlib import suppress
from dataclasses import replace

from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, sql
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.lake import paths
from daybook.lake.copies import Unreadable
from daybook.ledger import builds, copies, decisions, extracts, kept_back, loads, locks, publications, schema, stateful
from daybook.ledger.archive import PublicationRecord
from daybook.ledger.decisions import Decision
from daybook.load.loading import load_objects
from daybook.operations import gate, inventory
from daybook.operations.decisions import apply
from daybook.operations.erasure import erase
from daybook.operations.inventory import Inventory
from daybook.operations.past import rollback
from daybook.publish import publication, putting_back, tables
from daybook.transform.build import Request, build, require_no_broken_model
from daybook.warehouse import raw, schemas

UNLESS_SKIPPED = "Nothing was changed. Put them back, or restore without them:  daybook restore --skip-damaged"


def restore(site: Site, skip_damaged: bool = False) -> str:
    """What was landed and not published stays in the lake, for the next run to load and judge."""
    with locks.locked(site, "restore", may_be_behind=True) as db:
        found = inventory.take(site, publications.next_id(db))
        notes = list(found.problems)
        if notes and not skip_damaged:
            raise Blocked("\n".join([*notes, UNLESS_SKIPPED]))
        if notes:
            notes.append("Raw may lack rows. Before the next run publishes that, fetch them:  daybook reconcile")
        with erase.catching_up(site, db, [*found.published_decisions, *found.later_decisions], notes):
            notes += _restore(site, db, found, skip_damaged)

    if not found.records:
        return "Nothing had been published. The decisions are back, and the next run loads what has landed."
    shown = found.records[-1].publication
    summary = (
        f"Restored publication {shown.publication_id} of {shown.published_at:%Y-%m-%d %H:%M} UTC,"
        f" from {len(found.batches):,} objects."
    )
    return "\n".join([summary, *notes])


def _restore(site: Site, db: Connection, found: Inventory, skip_damaged: bool) -> list[str]:
    """Returns what there is to tell."""
    last = found.records[-1] if found.records else None
    with db.transaction():
        _refill(site, db, found)
        lost = _put_tables_back(site.lake, db, found.records)
        if lost and not skip_damaged:
            raise Blocked("\n".join([*lost.values(), UNLESS_SKIPPED]))
    notes = list(lost.values())
    has_tables = bool(last and last.copies) and not any(folder.startswith(copies.PUBLISHED) for folder in lost)
    try:
        return notes + (_build_models(site, db, last, has_tables) if last else [])
    except Blocked as error:
        raise Blocked("\n".join([*found.problems, *notes, str(error)])) from None
    finally:
        _put_back(site, db, found.later_decisions, are_news=True)
        rollback.hold(site, db)


def _refill(site: Site, db: Connection, found: Inventory) -> None:
    """Make the ledger and raw what they were at the last publication."""
    schema.clear(db)
    for source in site.sources:
        extracts.note_unknown(db, source)
    for record in found.records:
        shown = record.publication
        loads.add_load(db, shown.mark)
        # Whether downstream heard of the last one is not known, so it will hear again.
        is_last = record is found.records[-1]
        publications.add(db, replace(shown, announced_at=None if is_last else shown.published_at))
    for table in site.tables:
        raw.ensure(db, table, table.columns)
        db.execute(sql("truncate {versions}", versions=table.versions))
        own = {path: times for path, times in found.batches.items() if path.startswith(paths.of_table(table))}
        load_objects(site, db, table, sorted(own), inventory.passed_mark(found.records, table.source), only=own)
    for record in found.records:
        loads.assign(db, record.batches, record.publication.mark)
    _put_back(site, db, found.published_decisions)
    kept_back.update(db, found.records[-1].kept_back if found.records else [])


def _put_back(site: Site, db: Connection, made: list[Decision], are_news: bool = False) -> None:
    """With `are_news`, the models have been built without them. One may be older than that build's mark."""
    with db.transaction():
        for decision in made:
            decisions.add(db, decision)
        news = loads.next_load(db) if made and are_news else None
        for decision in made:
            apply(site, db, decision, news or decision.decision_id)


def _put_tables_back(lake: Store, db: Connection, records: list[PublicationRecord]) -> dict[str, str]:
    """The published and the stateful ones. Returns a sentence for each folder that the lake cannot give."""
    last = records[-1] if records else None
    if not (last and last.copies):
        return {}
    states = {copies.STATEFUL + table.name: table for table in last.stateful}
    found = {}
    lost = {}
    for folder, publication_id in last.copies.items():
        try:
            if folder in states:
                found[folder] = putting_back.state(lake, db, states[folder], publication_id)
                stateful.save(db, states[folder])
            else:
                found[folder], _ = putting_back.published(lake, db, folder, publication_id)
        except Unreadable as error:
            instead = _earlier_state(lake, db, folder, records) if folder in states else "is built from today's model"
            lost[folder] = f"{error} Without it, {folder.partition('/')[2]} {instead}."
    tables.drop_others(db, {putting_back.place_of(folder) for folder in last.copies.keys() - states.keys()})
    copies.replace(db, found)
    return lost


def _earlier_state(lake: Store, db: Connection, folder: str, records: list[PublicationRecord]) -> str:
    """Put back as much of a stateful table as there is. Returns what becomes of it."""
    tried = set()
    for record in reversed(records):
        table = next((each for each in record.stateful if copies.STATEFUL + each.name == folder), None)
        if not table:
            continue
        if schemas.exists(db, table.relation):
            return "stays as the warehouse has it"
        publication_id = (record.copies or {}).get(folder)
        if publication_id and publication_id not in tried:
            tried.add(publication_id)
            with suppress(Unreadable):
                putting_back.state(lake, db, table, publication_id)
                stateful.save(db, table)
                return f"goes back to publication {publication_id}, and loses its history since"
    return "starts afresh, and loses its history"


def _build_models(site: Site, db: Connection, last: PublicationRecord, has_tables: bool) -> list[str]:
    """Build the private tables. Published ones that the lake did not give have to come from these, through the gate."""
    request = Request(last.run_days, is_restore=True)
    if not has_tables:
        build(site, db, request)
        outcome = gate.let_through(site, db)
        return [outcome.summary] if outcome.is_held else []
    try:
        build(site, db, request)
        if not last.kept_back:
            require_no_broken_model(site, db)
    except Blocked as error:
        return [f"The published tables are back, but today's models cannot be built. {error}"]
    rebuilt = gate.finished_build(db)
    # These have not passed as they are now, so the next run checks all of their rows.
    unpassed = {*(each.model for each in last.kept_back), *rebuilt.unbuilt}
    unpassed |= {name for test in rebuilt.failed_tests for name in test.at}
    marts = {name: model for name, model in rebuilt.marts.items() if model.name not in unpassed}
    with db.transaction():
        if differing := ", ".join(name for name, model in marts.items() if not tables.equals_model(db, model)):
            return [f"Today's models give other rows for {differing}. The next run checks and publishes them."]
        publication.close(db, rebuilt, but=list(unpassed))
        if not unpassed:
            builds.set_verdict(db, rebuilt, "published")
    return []

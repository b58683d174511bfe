"""Publishes an earlier publication's tables again, and holds all later runs until someone approves."""

import json
from dataclasses import replace
from datetime import date

from daybook.audit import decided
from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import MODELS
from daybook.ledger import archive, builds, decisions, findings, holds, locks, publications, stateful
from daybook.ledger.archive import PublicationRecord
from daybook.ledger.copies import PUBLISHED
from daybook.ledger.coverage import coverage
from daybook.ledger.decisions import Proposal
from daybook.ledger.gates import Gates
from daybook.ledger.publications import Publication
from daybook.operations import kept_models
from daybook.operations.decisions import require_reason
from daybook.operations.past import history
from daybook.publish import publication, putting_back, state, tables
from daybook.publish.copies import Copier
from daybook.publish.tables import Change


def target(site: Site, db: Connection, when: str) -> PublicationRecord:
    earlier = history.find(site.settings, db, when)
    if earlier.publication_id == publications.next_id(db) - 1:
        raise Refused(f"Readers already see publication {earlier.publication_id}. `daybook history` lists the others.")
    return history.record_of(site, db, earlier)


def withdrawn_days(db: Connection, earlier: Publication, source: str) -> set[date]:
    return coverage(db, source).published - coverage(db, source, earlier.mark_of(source)).published


def roll_back(site: Site, when: str, why: str, who: str, as_number: int | None = None) -> Publication:
    """All in one transaction. Raw and the private models stay as they are.

    `as_number` is what the next publication was to be when its preview was made.
    """
    require_reason(why)
    with locks.locked(site, "a rollback") as db, db.transaction():
        if as_number not in (None, publications.next_id(db)):
            raise Refused("There has been a publication since the preview, so nothing was rolled back. Look again.")
        record = target(site, db, when)
        number = record.publication.publication_id
        copier = Copier(site.lake, db, publications.next_id(db))
        changes = _put_tables_back(site, db, record, copier)
        publication.copy_the_rest(db, copier)
        for table in stateful.known(db):
            state.copy_kept(db, copier, table, "nothing")

        again = _repeating(site, db, record.publication, changes)
        item = json.dumps({"rollback": again.publication_id})
        proposal = Proposal(
            kind="rollback", source=MODELS, table_name="*", subject=f"to publication {number}", items=[(None, item)]
        )
        decision = decisions.make(db, proposal, why, who)
        hold(site, db)
        archive.create_decision(site.lake, db, decision)
        publication.record(site, db, copier, again)
    return again


def hold(site: Site, db: Connection) -> None:
    """Open the hold of a rollback that is not approved, without waiting for an audit to find it."""
    if not (found := list(decided.rollbacks(db))):
        return
    findings.forget(db, decided.ROLLBACK)
    findings.add(db, found)
    others = {(each.source, each.table_name) for each in holds.open_holds(db) if each.check_name != decided.ROLLBACK}
    holds.update(db, found, unchecked=others)
    build = builds.last_finished_build(db)
    kept_models.note(site, db, Gates(build.models if build else {}, site.sources, findings.shutting_the_gate(db)))


def _put_tables_back(site: Site, db: Connection, record: PublicationRecord, copier: Copier) -> dict[str, Change]:
    """The new publication names the earlier one's files, so it stores no rows."""
    wanted = {folder: at for folder, at in (record.copies or {}).items() if folder.startswith(PUBLISHED)}
    changes = {}
    for folder, at in wanted.items():
        if folder in copier.earlier and copier.earlier[folder].publication_id == at:
            continue
        schema, table = putting_back.place_of(folder)
        model = builds.last_mart(db, schema, table)
        day_column = model.day_column if model else None
        copier.earlier[folder], change = putting_back.published(site.lake, db, folder, at, day_column, narrows=True)
        if change.extent != "nothing":
            changes[builds.short_name(schema, table)] = change
    return changes | tables.drop_others(db, set(map(putting_back.place_of, wanted)))


def _repeating(site: Site, db: Connection, earlier: Publication, changes: dict[str, Change]) -> Publication:
    behind = {source: earlier.mark_of(source) for source in site.sources}
    days = {day for change in changes.values() for day in change.days}
    for source, mark in behind.items():
        days |= coverage(db, source).published ^ coverage(db, source, mark).published
    return replace(
        publications.following(db),
        tables=sorted(changes),
        days=sorted(days),
        behind=behind,
        restores=earlier.publication_id,
        summary=publication.summary(changes),
    )

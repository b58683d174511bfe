"""One publication: every changed table and its ledger row in one transaction, and its record in the lake."""

from datetime import date

from daybook.core.postgres import Connection, joined, sql
from daybook.core.site import Site
from daybook.ledger import archive, builds, decisions, loads, publications
from daybook.ledger.builds import Build
from daybook.ledger.coverage import new_days
from daybook.ledger.publications import Publication
from daybook.publish import tables
from daybook.publish.tables import Change
from daybook.warehouse import schemas


def publish(site: Site, db: Connection, build: Build) -> str:
    """For the holder of the lock, once the gate has passed this build. Returns a summary."""
    with db.transaction():
        changes = show(db, build)
        published_mark = publications.published_mark(db)
        # At mark 0 there are only the empty tables of a new warehouse, which are no news.
        if not build.mark or (not changes and build.mark == published_mark):
            return "nothing to change"
        publication = _add_to_ledger(site, db, build, changes)
        record = archive.PublicationRecord(
            publication,
            after_mark=published_mark,
            logic=build.logic,
            batches=[(each.path, each.observed_at) for each in loads.batches_between(db, published_mark, build.mark)],
            decisions=decisions.ids_between(db, published_mark, build.mark),
        )
        # Before the commit, so that the lake can restore whatever a reader has seen. A retry overwrites it.
        archive.write_publication(site.lake, record)
    return f"publication {publication.publication_id}: {_summary(changes)}"


def _summary(changes: dict[str, Change]) -> str:
    rows = ", ".join(f"{change.rows:,} of {table}" for table, change in changes.items() if not change.is_dropped)
    dropped = ", ".join(table for table, change in changes.items() if change.is_dropped)
    summary = f"rows changed: {rows}" if rows else "no row changed"
    return f"{summary}; dropped: {dropped}" if dropped else summary


def show(db: Connection, build: Build) -> dict[str, Change]:
    """Make `analytics` equal to the build, and return how each table changed. By itself this is no new publication."""
    with db.transaction():
        changes = _write_tables(db, build)
        logs = [schemas.change_log(name) for name, state in builds.model_states(db).items() if state != "published"]
        if logs:
            db.execute(sql("truncate {logs}", logs=joined(logs)))
        builds.mark_published(db, build)
    return changes


def _add_to_ledger(site: Site, db: Connection, build: Build, changes: dict[str, Change]) -> Publication:
    days: set[date] = set()
    for source in site.sources:
        days |= new_days(db, source, build.mark)
    # A day without a single row changes no table, and is news all the same.
    announced = build.marts if days and not changes else changes
    for change in changes.values():
        days |= change.days
    return publications.add_next(db, build.mark, sorted(announced), sorted(days))


def _write_tables(db: Connection, build: Build) -> dict[str, Change]:
    states = builds.model_states(db)
    keys = tables.published_keys(db)
    changes = {}
    reshaped = []
    for name, model in build.marts.items():
        tables.require_day_column(db, model)
        if not tables.has_same_shape(db, model, keys.get(name)):
            reshaped.append(model)
        elif states[name] != "published":
            change = tables.update(db, model, only_logged=states[name] == "changed")
            if change.rows:
                changes[name] = change
    # Last, because these lock readers out until the commit.
    for model in reshaped:
        changes[model.table] = tables.replace(db, model, keys.get(model.table))
    for table in keys.keys() - build.marts.keys():
        changes[table] = tables.drop(db, table)
    return changes

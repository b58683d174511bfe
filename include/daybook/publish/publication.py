"""One publication: every changed table and its ledger row in one transaction, and its record in the lake."""

from contextlib import suppress
from datetime import date

from psycopg import errors

from daybook.core.postgres import Connection, joined, sql
from daybook.core.site import Site
from daybook.ledger import archive, builds, decisions, loads, publications, published_tables, stateful
from daybook.ledger.builds import Build
from daybook.ledger.coverage import new_days
from daybook.ledger.publications import Publication
from daybook.publish import configs, locking, state, tables
from daybook.publish.tables import Change
from daybook.warehouse import schemas


def publish(site: Site, db: Connection, build: Build) -> str:
    """For the holder of the lock, once the gate has passed this build. Returns a summary."""
    with db.transaction():
        # At mark 0 there are only the empty tables of a new warehouse, which are no news.
        kept = state.keep(site.lake, db, publications.next_id(db)) if build.mark else []
        changes = show(db, build)
        published_mark = publications.published_mark(db)
        if not build.mark or not (changes or kept or build.mark != published_mark):
            return "nothing to change"
        publication = _add_to_ledger(site, db, build, changes)
        record = archive.PublicationRecord(
            publication,
            after_mark=published_mark,
            logic=build.logic,
            batches=[(each.path, each.observed_at) for each in loads.batches_between(db, published_mark, build.mark)],
            decisions=decisions.ids_between(db, published_mark, build.mark),
            run_days=builds.latest_days(db),
            state=kept,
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
    """Make the published tables equal to the build, and return how each changed. This alone is no new publication."""
    with db.transaction():
        changes = _write_tables(db, build)
        _drop_orphans(db, build)
        logs = [schemas.change_log(name) for name, now in builds.model_states(db).items() if now != "published"]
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
    keys = published_tables.keys(db)
    changes = {}
    reshaped = {}
    rebuilt = []
    for name, model in build.marts.items():
        tables.require_day_column(db, model)
        key = keys.pop((model.published_in, model.table), None)
        now = builds.model_state(db, model)
        if not tables.has_same_shape(db, model, key):
            reshaped[name] = key
        elif now != "published":
            change = tables.update(db, model, only_logged=now == "changed")
            if change.rows:
                changes[name] = change
        if now == "rebuilt" or name in reshaped:
            rebuilt.append(model)
    # Last, because these lock readers out until the commit.
    for name, key in reshaped.items():
        changes[name] = tables.replace(db, build.marts[name], key)
    for model in rebuilt:
        configs.apply(db, model)
    for schema, table in keys:
        changes[builds.short_name(schema, table)] = tables.drop(db, schema, table)
    return changes


def _drop_orphans(db: Connection, build: Build) -> None:
    """Drop the private tables of renamed and deleted models. A stateful one cannot be made again, so it stays."""
    earlier = builds.last_published_build(db)
    staying = {*build.models, *(each.name for each in stateful.known(db))}
    staying |= {f"{schema}.{table}" for schema, table in published_tables.keys(db)}
    for model in earlier.models.values() if earlier else ():
        if model.name not in staying:
            # Something may still read it, as a report does.
            with suppress(errors.DependentObjectsStillExist, errors.LockNotAvailable), db.transaction():
                db.execute(sql("set local lock_timeout = {timeout}", timeout=locking.LOCK_TIMEOUT))
                schemas.drop_relation(db, schemas.CHANGES, schemas.table_for(model.name))
                schemas.drop_relation(db, model.schema, model.table)

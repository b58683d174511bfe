"""One publication: every changed table and its ledger row in one transaction, and its record in the lake."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from psycopg import errors
from psycopg.sql import Identifier

from daybook.core.postgres import Connection, joined, sql
from daybook.core.site import Site
from daybook.ledger import archive, builds, copies, publications, published_tables, stateful
from daybook.ledger.builds import Build, Model
from daybook.ledger.coverage import new_days
from daybook.ledger.publications import Publication
from daybook.publish import configs, locking, state, tables
from daybook.publish.copies import Copier, Extent
from daybook.publish.tables import Change
from daybook.warehouse import definitions, schemas


def publish(site: Site, db: Connection, build: Build) -> str:
    """For the holder of the lock, once the gate has passed this build. Returns a summary."""
    copier = Copier(site.lake, db, publications.next_id(db))
    changes = {}
    with db.transaction():
        # At mark 0 there are only the empty tables of a new warehouse, which are no news.
        if build.mark:
            state.keep(db, build, copier)
        for model, change in _write_tables(db, build, copier):
            if build.mark:
                copy_published(db, copier, model.published_in, model.table, change.extent)
            if change.extent != "nothing":
                changes[model.short_name] = change
        changes |= tables.drop_others(db, {(model.published_in, model.table) for model in build.marts.values()})
        close(db, build)
        if not build.mark or not (changes or copier.has_written or build.mark != publications.published_mark(db)):
            copies.replace(db, copier.copies)
            return "nothing to change"
        publication = record(site, db, copier, build.mark, *_news(site, db, build, changes))
    return f"publication {publication.publication_id}: {_summary(changes)}"


def copy_published(db: Connection, copier: Copier, schema: str, table: str, changed: Extent) -> None:
    definition = definitions.of(db, Identifier(schema, table), configs.OUR_INDEX)
    copier.keep(f"{copies.PUBLISHED}{schema}.{table}", definition, changed)


def record(site: Site, db: Connection, copier: Copier, mark: int, changed: list[str], days: list[date]) -> Publication:
    """Last in the transaction, and before its commit, so that the lake can restore whatever a reader has seen."""
    publication = publications.add_next(db, mark, changed, days)
    copies.replace(db, copier.copies)
    archive.create_publication(site.lake, db, publication)
    return publication


def close(db: Connection, build: Build) -> None:
    """Note that the published tables equal this build."""
    _drop_orphans(db, build)
    logs = [schemas.change_log(name) for name, now in builds.model_states(db).items() if now != "published"]
    if logs:
        db.execute(sql("truncate {logs}", logs=joined(logs)))
    builds.mark_published(db, build)
    stateful.mark_published(db)


def _write_tables(db: Connection, build: Build, copier: Copier) -> Iterator[tuple[Model, Change]]:
    """Each change comes while the difference that it made is still the current one."""
    reshaped = []
    for model in build.marts.values():
        tables.require_day_column(db, model)
        if not tables.has_same_shape(db, model):
            reshaped.append(model)
            continue
        is_copied = copies.PUBLISHED + model.published_name in copier.earlier
        now = builds.model_state(db, model) if is_copied else "rebuilt"
        change = Change() if now == "published" else tables.update(db, model, now == "changed", is_noted=is_copied)
        if now == "rebuilt":
            configs.apply(db, model)
        yield model, change
    # Last, because these lock readers out until the commit.
    for model in reshaped:
        change = tables.replace(db, model)
        configs.apply(db, model)
        yield model, change


def _news(site: Site, db: Connection, build: Build, changes: dict[str, Change]) -> tuple[list[str], list[date]]:
    """The tables and the days that downstream should hear of."""
    days: set[date] = set()
    for source in site.sources:
        days |= new_days(db, source, build.mark)
    # A day without a single row changes no table, and is news all the same.
    announced = build.marts if days and not changes else changes
    for change in changes.values():
        days |= change.days
    return sorted(announced), sorted(days)


def _summary(changes: dict[str, Change]) -> str:
    rows = ", ".join(f"{change.rows:,} of {table}" for table, change in changes.items() if not change.is_dropped)
    dropped = ", ".join(table for table, change in changes.items() if change.is_dropped)
    summary = f"rows changed: {rows}" if rows else "no row changed"
    return f"{summary}; dropped: {dropped}" if dropped else summary


def _drop_orphans(db: Connection, build: Build) -> None:
    """Drop the private tables of renamed and deleted models. A stateful one cannot be made again, so it stays."""
    staying = {*build.models, *(each.name for each in stateful.known(db))}
    staying |= {f"{schema}.{table}" for schema, table in published_tables.known(db)}
    orphans = [place for place in builds.built_places(db) if place.name not in staying]
    # A view has to go before the table that it reads.
    while dropped := [place for place in orphans if _try_to_drop(db, place)]:
        orphans = [place for place in orphans if place not in dropped]


def _try_to_drop(db: Connection, place: schemas.Place) -> bool:
    """Something may still read it, as a report does. Then the next publication tries again."""
    with suppress(errors.DependentObjectsStillExist, errors.LockNotAvailable), db.transaction():
        db.execute(sql("set local lock_timeout = {timeout}", timeout=locking.LOCK_TIMEOUT))
        schemas.drop_relation(db, schemas.CHANGES, schemas.table_for(place.name))
        schemas.drop_relation(db, place.schema, place.table)
        builds.forget_place(db, place)
        return True
    return False

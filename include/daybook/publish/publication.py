"""One publication: every changed table and its ledger row in one transaction, and its record in the lake."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date

from psycopg import errors
from psycopg.sql import Identifier

from daybook.core.postgres import Connection, joined, sql
from daybook.core.site import Site
from daybook.ledger import archive, builds, copies, kept_back, publications, published_tables, stateful
from daybook.ledger.builds import Build, Model
from daybook.ledger.coverage import new_days
from daybook.ledger.gates import Gates
from daybook.ledger.publications import Publication
from daybook.publish import configs, first_rows, locking, state, tables
from daybook.publish.copies import Copier, Extent, Images
from daybook.publish.tables import Change
from daybook.warehouse import definitions, schemas


def publish(site: Site, db: Connection, build: Build, gates: Gates) -> str:
    """For the holder of the lock: publish what the gates let through. Returns a summary.

    Raises InTheWay, with nothing changed, for a table that cannot be made what its model is.
    """
    copier = Copier(site.lake, db, publications.next_id(db))
    marts = [model for name, model in gates.models.items() if model.is_mart and name not in gates.kept_back]
    changes = {}
    with db.transaction():
        # At mark 0 there are only the empty tables of a new warehouse, which are no news.
        if build.mark:
            state.keep(db, build, copier, but=gates.kept_back.keys())
        for model, change in _write_tables(site, db, _to_look_at(db, build, marts, copier), copier):
            if build.mark:
                copy_published(db, copier, model.published_in, model.table, change.extent, change.images)
            if change.extent != "nothing":
                changes[model.short_name] = change
        for model in (model for model in marts if model.name not in build.models):
            with locking.writing(model):
                changes[model.short_name] = tables.drop(db, model.published_in, model.table)
        close(db, build, but=list(gates.kept_back))
        if not gates.findings:
            builds.set_verdict(db, build, "published")

        publication = _with_news(db, build, gates, marts, changes)
        staying = [copies.PUBLISHED + gates.models[name].published_name for name in gates.kept_back]
        if not build.mark or not (changes or copier.has_written(staying) or _has_moved(db, gates, publication)):
            return "nothing to change"
        copy_the_rest(db, copier)
        record(site, db, copier, publication)
    return f"publication {publication.publication_id}: {publication.summary}"


def copy_published(
    db: Connection, copier: Copier, schema: str, table: str, changed: Extent, images: Images | None = None
) -> None:
    definition = definitions.of(db, Identifier(schema, table), configs.OUR_INDEX)
    copier.keep(f"{copies.PUBLISHED}{schema}.{table}", definition, changed, images)


def copy_the_rest(db: Connection, copier: Copier) -> None:
    """Of the published tables that have not changed."""
    for schema, table in published_tables.known(db):
        if f"{copies.PUBLISHED}{schema}.{table}" not in copier.copies:
            copy_published(db, copier, schema, table, "nothing")


def record(site: Site, db: Connection, copier: Copier, publication: Publication) -> None:
    """Last in the transaction, and before its commit, so that the lake can restore whatever a reader has seen."""
    publications.add(db, publication)
    copies.replace(db, copier.copies)
    archive.create_publication(site.lake, db, publication)


def close(db: Connection, build: Build, but: list[str]) -> None:
    """Note that this build's models, but for those named, have passed, and that their published tables equal them."""
    if not but:
        _drop_orphans(db, build)
    passed = [name for name, now in builds.model_states(db).items() if now != "published" and name not in but]
    if passed:
        db.execute(sql("truncate {logs}", logs=joined(map(schemas.change_log, passed))))
    builds.mark_published(db, passed)
    stateful.mark_published(db, but)
    kept_back.forget_passed(db)


def summary(changes: dict[str, Change]) -> str:
    rows = ", ".join(f"{change.rows:,} of {table}" for table, change in changes.items() if not change.is_dropped)
    dropped = ", ".join(table for table, change in changes.items() if change.is_dropped)
    changed = f"rows changed: {rows}" if rows else "no row changed"
    return f"{changed}; dropped: {dropped}" if dropped else changed


def _to_look_at(db: Connection, build: Build, marts: list[Model], copier: Copier) -> list[Model]:
    """The others are as they were published, in their rows and in all else. Their copies in the lake stay."""
    marts = [model for model in marts if model.name in build.models]
    states = builds.model_states(db)
    were_kept_back = kept_back.by_model(db)
    built = definitions.of_each(db, (model.relation for model in marts))
    published = definitions.of_each(db, (model.published for model in marts), configs.OUR_INDEX)

    def is_as_published(model: Model) -> bool:
        copy = copier.earlier.get(copies.PUBLISHED + model.published_name)
        if not copy or states.get(model.name) != "published" or model.name in were_kept_back:
            return False
        is_like_model = model.name in built and copy.definition.types_by_column == built[model.name].types_by_column
        return (
            is_like_model
            and copy.definition.key == model.key
            and copy.definition == published.get(model.published_name)
        )

    unchanged = {model.name for model in marts if is_as_published(model)}
    for model in (model for model in marts if model.name in unchanged):
        copier.keep(copies.PUBLISHED + model.published_name, published[model.published_name], "nothing")
    return [model for model in marts if model.name not in unchanged]


def _write_tables(site: Site, db: Connection, marts: list[Model], copier: Copier) -> Iterator[tuple[Model, Change]]:
    """Each change comes while the difference that it made is still the current one."""
    # These may have been rolled back, or edited by hand, while they were.
    were_kept_back = kept_back.by_model(db)
    reshaped = []
    for model in marts:
        with locking.writing(model):
            tables.require_day_column(db, model)
            if not tables.has_same_shape(db, model):
                reshaped.append(model)
                continue
            is_copied = copies.PUBLISHED + model.published_name in copier.earlier
            now = builds.model_state(db, model) if is_copied and model.name not in were_kept_back else "rebuilt"
            if now == "published":
                change = Change()
            elif is_copied or schemas.has_rows(db, model.published):
                change = tables.update(db, model, now == "changed", is_noted=is_copied)
            else:
                change = first_rows.fill(site, db, model)
            if now == "rebuilt":
                configs.apply(db, model)
        yield model, change
    # Last, because these lock readers out until the commit.
    for model in reshaped:
        with locking.writing(model):
            change = tables.replace(db, model)
            configs.apply(db, model)
        yield model, change


def _with_news(
    db: Connection, build: Build, gates: Gates, marts: list[Model], changes: dict[str, Change]
) -> Publication:
    """The next publication, with the tables and the days that downstream should hear of."""
    announced = set(changes)
    days: set[date] = {day for change in changes.values() for day in change.days}
    for source in set(gates.sources) - gates.shut_sources:
        new = new_days(db, source, build.mark)
        days |= new
        own = {model.short_name: model for model in marts if source in model.sources}
        # A day without a single row changes no table, and is news all the same.
        if new and own.keys().isdisjoint(changes):
            announced |= own.keys()
        # A table by day may lack that day though others have changed. Whoever follows it alone must hear too.
        elif new:
            announced |= {name for name, model in own.items() if model.day_column}
    behind = {source: publications.seen_mark(db, source) for source in sorted(gates.shut_sources)}
    return replace(
        publications.following(db),
        mark=build.mark,
        tables=sorted(announced),
        days=sorted(days),
        behind=behind,
        summary=summary(changes),
    )


def _has_moved(db: Connection, gates: Gates, publication: Publication) -> bool:
    """Whether readers now see loads that they did not, even if those changed no row."""
    last = publications.last_publication(db)
    if not gates.findings:
        return not last or last.mark != publication.mark or bool(last.behind)
    batches, decided = archive.newly_passed(db, publication)
    return bool(batches or publication.days or any(each.source in gates.sources for each in decided))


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

"""One publication: every changed table and its ledger row in one transaction, and its record in the lake."""

from datetime import date
from typing import Any

from psycopg.sql import Identifier

from daybook import ledger
from daybook.audit import gate
from daybook.audit.gate import Verdict
from daybook.lake import paths
from daybook.postgres import Connection, joined, sql, sql_file
from daybook.publish import tables
from daybook.site import Site
from daybook.transform import Model, models_of


def publish(site: Site) -> Verdict:
    """Publish the latest build, after judging it if no audit has passed it."""
    with ledger.locked(site, "publish") as db:
        build = gate.finished_build(db)
        if build.verdict == "published":
            return Verdict(f"published already, up to load {build.mark}")
        if build.verdict != "passed" and (verdict := gate.judge(site, db, build)).is_held:
            return verdict
        with db.transaction():
            return Verdict(_publish(site, db, build))


def republish(site: Site, db: Connection, build: Any, is_judged: bool) -> Verdict:
    """For a restore, which holds the lock. What has been judged before is not a new publication."""
    if not is_judged and (verdict := gate.judge(site, db, build)).is_held:
        return verdict
    with db.transaction():
        _show(db, build) if is_judged else _publish(site, db, build)
    return Verdict("restored")


def _show(db: Connection, build: Any) -> dict[str, tables.Change]:
    changes = _write_tables(db, _marts(build))
    _forget_changes(db)
    db.execute("update daybook.builds set verdict = 'published' where build_id = %s", [build.build_id])
    return changes


def _marts(build: Any) -> dict[str, Model]:
    return {name: model for name, model in models_of(build).items() if model.is_mart}


def _publish(site: Site, db: Connection, build: Any) -> str:
    changes = _show(db, build)
    published = ledger.published_mark(db)
    # At mark 0 there are only the empty tables of a new warehouse, which are no news.
    if not build.mark or (not changes and build.mark == published):
        return "nothing to change"
    new_days: set[date] = set()
    for source in site.sources:
        new_days |= ledger.loaded_days(db, source, build.mark) - ledger.loaded_days(db, source, published)
    # A day without a single order changes no table, and is news all the same.
    announced = list(_marts(build)) if new_days and not changes else list(changes)
    days = sorted(new_days.union(*(change.days for change in changes.values())))
    publication = db.execute(
        "insert into daybook.publications (publication_id, mark, tables, days)"
        " select coalesce(max(publication_id), 0) + 1, %s, %s, %s from daybook.publications returning *",
        [build.mark, sorted(announced), days],
    ).fetchall()[0]
    # Before the commit, so that the lake can restore whatever a reader has seen. A retry overwrites it.
    included = db.execute(sql_file("publication_record", published=published, mark=build.mark)).fetchall()[0]
    record = {"format": paths.RECORD_FORMAT, "after_mark": published, "logic": [build.project, build.code]}
    site.lake.write_json(
        paths.publication_path(publication.publication_id), record | publication._asdict() | included._asdict()
    )
    rows = ", ".join(f"{change.rows:,} of {table}" for table, change in changes.items())
    return f"publication {publication.publication_id}: " + (f"rows changed: {rows}" if rows else "no row changed")


def _write_tables(db: Connection, marts: dict[str, Model]) -> dict[str, tables.Change]:
    states = dict(db.execute("select name, state from daybook.models").fetchall())
    keys = tables.published_keys(db)
    changes, reshaped = {}, []
    for name, model in marts.items():
        if not tables.has_same_shape(db, model, keys.get(model.table)):
            reshaped.append(model)
        elif states[name] != "published":
            change = tables.update(db, model, Identifier("changes", name) if states[name] == "changed" else None)
            if change.rows:
                changes[model.table] = change
    # Last, because these lock readers out until the commit.
    for model in reshaped:
        changes[model.table] = tables.replace(db, model, keys.get(model.table))
    for table in keys.keys() - {model.table for model in marts.values()}:
        tables.drop(db, table)
    return changes


def _forget_changes(db: Connection) -> None:
    logs = db.execute("select name from daybook.models where state <> 'published'")
    if relations := [Identifier("changes", row.name) for row in logs]:
        db.execute(sql("truncate {logs}", logs=joined(relations)))
    db.execute("update daybook.models set state = 'published'")

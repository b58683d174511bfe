"""Blanks values in what models have made: the pipeline's and the analysts' tables, and their past in the lake."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Protocol

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, cast, column_types, definitions, joined, names, sql, sql_file
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.lake import copies as files
from daybook.lake import paths
from daybook.ledger import plans, publications, published_tables, stateful
from daybook.ledger.builds import short_name
from daybook.publish import publication, state
from daybook.publish.copies import Copier, Extent, add_to_difference, write_difference
from daybook.warehouse import definitions as table_definitions
from daybook.warehouse import differences, kept
from daybook.warehouse.definitions import Definition
from daybook.warehouse.schemas import Place

AS_TEXT = Identifier("pg_temp", "as_text")


class Target(Protocol):
    """What is to be blanked."""

    @property
    def salt(self) -> str:
        """For the stand-ins of values that may not be null."""

    def tests(self, table: Definition) -> dict[str, Composable]:
        """For each column that can hold any of it, the SQL that says whether a row's does."""

    def remainder(self, table: Definition, column: str, type_: str) -> Composable:
        """What is left of such a cell, as that type."""


def erase(site: Site, db: Connection, target: Target) -> tuple[list[Place], list[str]]:
    """Returns the tables that hold it or once did, and a sentence for each file that could not be read."""
    with db.transaction():
        with every_row(db):
            held = [table for table in tables(db) if _blank(db, table.relation, _definition(db, table), target)]
        # What a model makes of a null may be other than a null.
        plans.distrust(db, [table.name for table in held])
        _publish(site, db, held)
    unreadable = []
    for path in site.lake.etags(paths.COPIES):
        try:
            held += _erase_in_file(site.lake, db, path, target)
        except files.Unreadable as error:
            unreadable.append(f"{error} Delete it, then:  daybook reconcile")
    return held, unreadable


def tables(db: Connection, kinds: str = "r") -> list[Place]:
    """All of these kinds of relation but raw and the ledger."""
    return [Place(*row) for row in db.execute(sql_file(__file__, "derived_tables.sql", kinds=list(kinds)))]


@contextmanager
def every_row(db: Connection) -> Iterator[None]:
    """A table's owner may have hidden or guarded its rows. No other session sees them without that."""
    with db.transaction():
        found = tables(db, kinds="rm")
        parts = {"schemas": [each.schema for each in found], "tables": [each.table for each in found]}
        obstacles = db.execute(sql_file(__file__, "obstacles.sql", **parts)).fetchall()
        for lift, _ in obstacles:
            db.execute(lift)
        yield
        for _, put_back in obstacles:
            if put_back:
                db.execute(put_back)


def _definition(db: Connection, table: Place) -> Definition:
    return table_definitions.of(db, table.relation)


def _publish(site: Site, db: Connection, changed: list[Place]) -> None:
    """A change to readers' tables, or to stateful ones, is a publication."""
    published = published_tables.known(db)
    announced = sorted(
        short_name(each.schema, each.table) for each in changed if (each.schema, each.table) in published
    )
    relations = [each.relation for each in changed]
    states = [each for each in stateful.known(db) if kept.relation(each) in relations]
    if not (publications.last_publication(db) and (announced or states)):
        return
    copier = Copier(site.lake, db, publications.next_id(db))
    for schema, table in published:
        extent: Extent = "anything" if short_name(schema, table) in announced else "nothing"
        publication.copy_published(db, copier, schema, table, extent)
    for each in stateful.known(db):
        state.copy_kept(db, copier, each, "anything" if each in states else "nothing")
    publication.record(site, db, copier, replace(publications.following(db), tables=announced, summary="values erased"))


def _erase_in_file(lake: Store, db: Connection, path: str, target: Target) -> list[Place]:
    """Its rows are taken apart as text, so their types need not exist any more. Returns its table if it held any."""
    with db.transaction(), files.reading(lake, path) as (header, batches):
        definition = Definition(**header.definition)
        if not target.tests(definition):
            return []
        differences.start(db)
        add_to_difference(db, batches)
        columns = definitions(dict.fromkeys(definition.columns, "text"))
        parts = {"as_text": AS_TEXT, "difference": differences.DIFFERENCE, "columns": columns}
        db.execute(sql_file(__file__, "take_apart.sql", **parts))
        if not _blank(db, AS_TEXT, definition, target):
            return []
        differences.start(db)
        query = "insert into {difference} select row({names})::text, _daybook_copies from {as_text}"
        db.execute(sql(query, names=names(definition.columns), **parts))
        write_difference(lake, db, path, header)
    return [Place(definition.schema, definition.table)]


def _blank(db: Connection, table: Identifier, definition: Definition, target: Target) -> bool:
    tests = target.tests(definition)
    stored_as = column_types(db, table)
    blanks = [
        sql("{name} = case when {test} then {blank} else {name} end", name=Identifier(name), test=test, blank=blank)
        for name, test in tests.items()
        if (blank := _blank_for(name, stored_as[name], definition, target))
    ]
    parts = {"table": table, "holds": joined(tests.values(), " or ")}
    # An update that finds no row would still make the lake copy a published table whole.
    if not (blanks and db.execute(sql("select from only {table} where {holds} limit 1", **parts)).rowcount):
        return False
    db.execute(sql("update only {table} set {blanks} where {holds}", blanks=joined(blanks), **parts))
    return True


def _blank_for(column: str, stored_as: str, definition: Definition, target: Target) -> Composable | None:
    """A text that may not be null, such as a key, gets a stand-in that keeps its rows apart."""
    type_ = definition.types_by_column[column]
    if column not in definition.not_null:
        return target.remainder(definition, column, stored_as)
    if not type_.startswith(("text", "character", "citext")):
        return None
    return cast(sql("('erased ' || md5({salt} || {column}))", salt=target.salt, column=Identifier(column)), stored_as)

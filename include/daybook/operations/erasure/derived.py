"""Erases a person from what models have made: every table of the pipeline's, and their past in the lake."""

from hashlib import sha256

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, cast, definitions, joined, names, scalar, sql, sql_file
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.lake import copies as files
from daybook.lake import paths
from daybook.ledger import copies, plans, publications, published_tables, stateful
from daybook.ledger.builds import short_name
from daybook.operations.erasure.person import Person, is_text
from daybook.publish import publication, state
from daybook.publish.copies import Copier, add_to_difference, write_difference
from daybook.warehouse import definitions as table_definitions
from daybook.warehouse import differences, kept
from daybook.warehouse.definitions import Definition
from daybook.warehouse.schemas import Place

AS_TEXT = Identifier("pg_temp", "as_text")


def tables(db: Connection) -> list[Place]:
    """All that the pipeline has made, but for raw and the ledger."""
    return [Place(*row) for row in db.execute(sql_file(__file__, "derived_tables.sql"))]


def erase_in_tables(site: Site, db: Connection, person: Person) -> list[Place]:
    """In one transaction, which is a publication if readers' tables or stateful ones change. Returns those that did."""
    copier = Copier(site.lake, db, publications.next_id(db))
    changed = []
    for table in tables(db):
        if _blank(db, table.relation, table_definitions.of(db, table.relation), person):
            changed.append(table)
    # What a model makes of a null may be other than a null.
    plans.distrust(db, [table.name for table in changed])

    published = [table for table in changed if (table.schema, table.table) in published_tables.known(db)]
    copier.copies = dict(copier.earlier)
    for table in published if copier.earlier else ():
        publication.copy_published(db, copier, table.schema, table.table, "anything")
    for each in stateful.known(db):
        if copies.STATEFUL + each.name in copier.earlier and any(kept.relation(each) == it.relation for it in changed):
            state.copy_kept(db, copier, each, "anything")
    if copier.has_written:
        announced = sorted(short_name(table.schema, table.table) for table in published)
        publication.record(site, db, copier, publications.published_mark(db), announced, days=[])
    return changed


def erase_in_past(lake: Store, db: Connection, person: Person) -> int:
    """Returns the number of files that were rewritten."""
    return sum(_erase_in_file(lake, db, path, person) for path in lake.etags(paths.COPIES))


def _erase_in_file(lake: Store, db: Connection, path: str, person: Person) -> bool:
    """Its rows are taken apart as text, so their types need not exist any more."""
    with db.transaction(), files.reading(lake, path) as (header, batches):
        definition = Definition(**header.definition)
        if not person.is_theirs(definition.types_by_column):
            return False
        differences.start(db)
        add_to_difference(db, batches)
        columns = definitions(dict.fromkeys(definition.columns, "text"))
        parts = {"as_text": AS_TEXT, "difference": differences.DIFFERENCE, "columns": columns}
        db.execute(sql_file(__file__, "take_apart.sql", **parts))
        if not _blank(db, AS_TEXT, definition, person):
            return False
        differences.start(db)
        query = "insert into {difference} select row({names})::text, _daybook_copies from {as_text}"
        db.execute(sql(query, names=names(definition.columns), **parts))
        write_difference(lake, db, path, header)
    return True


def holds(db: Connection, table: Place, person: Person) -> bool:
    tests = person.is_theirs(table_definitions.of(db, table.relation).types_by_column)
    query = "select exists (select from only {table} where {theirs})"
    return bool(tests and scalar(db, sql(query, table=table.relation, theirs=joined(tests.values(), " or "))))


def _blank(db: Connection, table: Identifier, definition: Definition, person: Person) -> bool:
    tests = person.is_theirs(definition.types_by_column)
    blanks = [
        sql("{name} = case when {test} then {blank} else {name} end", name=Identifier(name), test=test, blank=blank)
        for name, test in tests.items()
        if (blank := _blank_for(name, definition, person))
    ]
    if not blanks:
        return False
    statement = "update only {table} set {blanks} where {theirs}"
    return bool(
        db.execute(sql(statement, table=table, blanks=joined(blanks), theirs=joined(tests.values(), " or "))).rowcount
    )


def _blank_for(column: str, definition: Definition, person: Person) -> Composable | None:
    """A text that may not be null, such as a key, gets a stand-in that keeps its rows apart."""
    type_ = definition.types_by_column[column]
    if column not in definition.not_null:
        return sql("null")
    if not is_text(type_) or type_.startswith(("json", "xml")) or type_.endswith("]"):
        return None
    salt = sha256(repr(person.values).encode()).hexdigest()
    return cast(sql("('erased ' || md5({salt} || {column}))", salt=salt, column=Identifier(column)), type_)

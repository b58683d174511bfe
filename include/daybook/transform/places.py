"""Where the models' private tables are."""

from dataclasses import replace

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, sql
from daybook.ledger import builds, published_tables, stateful
from daybook.transform.manifest_internals import Project
from daybook.warehouse import kept, schemas
from daybook.warehouse.schemas import Place


def follow_moves(db: Connection, project: Project) -> None:
    """A schema's models move to its private twin when it is first published in, and back when it no longer is."""
    earlier = {place.name for place in builds.built_places(db)}
    published = published_tables.known(db)
    for model in (parsed.model for parsed in project.models):
        was = Place(schemas.twin(model.schema), model.table)
        is_left_there = was.name in earlier and (was.schema, was.table) not in published
        if is_left_there and schemas.exists(db, was.relation) and not schemas.exists(db, model.relation):
            with db.transaction():
                _move(db, was, model)
    builds.add_places(db, [parsed.model for parsed in project.models])


def _move(db: Connection, was: Place, now: Place) -> None:
    move = "create schema if not exists {schema}; alter table {was} set schema {schema}"
    db.execute(sql(move, was=was.relation, schema=Identifier(now.schema)))
    for table in stateful.known(db):
        if table.name == was.name:
            name = Identifier(schemas.table_for(now.name))
            db.execute(sql("alter table {kept} rename to {name}", kept=kept.relation(was), name=name))
            stateful.forget(db, was)
            stateful.save(db, replace(table, schema=now.schema))

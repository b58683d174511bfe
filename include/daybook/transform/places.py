"""Where the models' private tables are."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, sql
from daybook.ledger import builds, published_tables
from daybook.transform.manifest_internals import Project
from daybook.warehouse import schemas


def follow_moves(db: Connection, project: Project) -> None:
    """A schema's models move to its private twin when it is first published in, and back when it no longer is."""
    earlier = builds.built_names(db)
    published = published_tables.keys(db)
    for model in (parsed.model for parsed in project.models):
        twin = schemas.twin(model.schema)
        was = Identifier(twin, model.table)
        is_left_there = f"{twin}.{model.table}" in earlier and (twin, model.table) not in published
        if is_left_there and schemas.exists(db, was) and not schemas.exists(db, model.relation):
            move = "create schema if not exists {schema}; alter table {was} set schema {schema}"
            db.execute(sql(move, was=was, schema=Identifier(model.schema)))


def all_exist(db: Connection, names: set[str]) -> bool:
    return all(schemas.exists(db, Identifier(*name.split(".", 1))) for name in names)

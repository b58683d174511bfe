"""A copy of each stateful table as it was at the last publication. One with no columns says that there was no table."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, column_types, sql
from daybook.warehouse import schemas


def relation(name: str) -> Identifier:
    return Identifier(schemas.KEPT, schemas.table_for(name))


def has_copy(db: Connection, name: str) -> bool:
    return schemas.exists(db, relation(name))


def copy(db: Connection, name: str, table: Identifier) -> None:
    db.execute(sql("drop table if exists {kept}", kept=relation(name)))
    if schemas.exists(db, table):
        _clone(db, table, relation(name))
    else:
        db.execute(sql("create table {kept} ()", kept=relation(name)))


def put_back(db: Connection, name: str, schema: str, table: str) -> None:
    """The views on the table go with it. They are models, which the build makes again."""
    schemas.drop_relation(db, schema, table, cascade=True)
    if column_types(db, relation(name)):
        db.execute(sql("create schema if not exists {schema}", schema=Identifier(schema)))
        _clone(db, relation(name), Identifier(schema, table))


def _clone(db: Connection, original: Identifier, clone: Identifier) -> None:
    statement = "create table {clone} (like {original} including all); insert into {clone} select * from {original}"
    db.execute(sql(statement, original=original, clone=clone))

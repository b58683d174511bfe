"""A copy of each stateful table as it was at the last publication. One with no columns says that there was no table."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, column_types, sql
from daybook.warehouse import schemas
from daybook.warehouse.schemas import Place


def relation(table: Place) -> Identifier:
    return Identifier(schemas.KEPT, schemas.table_for(table.name))


def copy(db: Connection, table: Place) -> None:
    db.execute(sql("drop table if exists {kept}", kept=relation(table)))
    if schemas.exists(db, table.relation):
        _clone(db, table.relation, relation(table))
    else:
        db.execute(sql("create table {kept} ()", kept=relation(table)))


def put_back(db: Connection, table: Place) -> None:
    """The views on the table go with it. They are models, which the build makes again."""
    schemas.drop_relation(db, table.schema, table.table, cascade=True)
    if column_types(db, relation(table)):
        db.execute(sql("create schema if not exists {schema}", schema=Identifier(table.schema)))
        _clone(db, relation(table), table.relation)


def _clone(db: Connection, original: Identifier, clone: Identifier) -> None:
    statement = "create table {clone} (like {original} including all); insert into {clone} select * from {original}"
    db.execute(sql(statement, original=original, clone=clone))

"""The schemas that Daybook makes, and what their catalogs say."""

from dataclasses import dataclass
from hashlib import md5

from psycopg.sql import SQL, Identifier

from daybook.core.postgres import Connection, scalar, scalars, sql

# What readers see.
ANALYTICS = "analytics"
# For each model, the old and the new form of every row that was rebuilt since the last publication.
CHANGES = "changes"
# The rows that an audit is looking at.
AUDIT = "daybook_audit"
# Each stateful table as it was at the last publication.
KEPT = "daybook_kept"
PRIVATE = "private_"
# Before a raw or versions schema's name: its tables as analysts see them.
MASKED = "masked_"
# Postgres cuts a longer name short.
NAME_BYTES = 63


@dataclass
class Place:
    """Where a table is."""

    schema: str
    table: str

    @property
    def name(self) -> str:
        return f"{self.schema}.{self.table}"

    @property
    def relation(self) -> Identifier:
        return Identifier(self.schema, self.table)


def create(db: Connection) -> None:
    for schema in (ANALYTICS, CHANGES, AUDIT, KEPT):
        db.execute(sql("create schema if not exists {schema}", schema=Identifier(schema)))


def change_log(model: str) -> Identifier:
    return Identifier(CHANGES, table_for(model))


def table_for(model: str) -> str:
    """The name of a table that stands for a model. The macro `changes` has the same rule."""
    is_short = len(model.encode()) <= NAME_BYTES
    return model if is_short else md5(model.encode(), usedforsecurity=False).hexdigest()


def private(published_schema: str) -> str:
    """Where the models of a published schema are built."""
    return PRIVATE + published_schema


def twin(schema: str) -> str:
    return schema.removeprefix(PRIVATE) if schema.startswith(PRIVATE) else private(schema)


def exists(db: Connection, relation: Identifier) -> bool:
    return scalar(db, "select to_regclass(%s)", [relation.as_string()]) is not None


def has_rows(db: Connection, relation: Identifier) -> bool:
    return exists(db, relation) and bool(scalar(db, sql("select exists (select from {relation})", relation=relation)))


def has_own_rows(db: Connection, relation: Identifier) -> bool:
    """Apart from those of tables that inherit from it."""
    return bool(scalar(db, sql("select exists (select from only {relation})", relation=relation)))


def drop_relation(db: Connection, schema: str, name: str, cascade: bool = False) -> None:
    """Drop a table or a view, if there is one."""
    relation = Identifier(schema, name)
    kind = scalar(db, "select relkind from pg_class where oid = to_regclass(%s)", [relation.as_string()])
    what = SQL({"v": "view", "m": "materialized view"}.get(kind, "table"))
    how = SQL("cascade" if cascade else "restrict")
    db.execute(sql("drop {what} if exists {relation} {how}", what=what, relation=relation, how=how))


def estimated_rows(db: Connection, relation: Identifier) -> float:
    """As of its last analysis. A view has -1."""
    return float(scalar(db, "select reltuples from pg_class where oid = %s::regclass", [relation.as_string()]))


def relation_names(db: Connection) -> set[str]:
    """Of all tables and views, each with its schema."""
    query = """
        select nspname || '.' || relname from pg_class join pg_namespace on pg_namespace.oid = relnamespace
        where relkind in ('r', 'p', 'v', 'm')
    """
    return set(scalars(db, query))

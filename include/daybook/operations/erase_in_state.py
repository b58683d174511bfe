"""Erases a person from the stateful tables, which no rebuild reaches, and from their history in the lake."""

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, column_types, joined, scalar, sql
from daybook.core.s3 import Store
from daybook.core.sources import Table
from daybook.lake import paths
from daybook.ledger import archive, stateful
from daybook.ledger.stateful import Stateful
from daybook.publish import state
from daybook.warehouse import kept, raw, schemas


def blank(db: Connection, table: Table, key: str) -> list[str]:
    """For before raw is blanked. Returns the tables that hold the person's values, and lack the key to find them by."""
    values = raw.personal_texts(db, table, key)
    unreached = set()
    for each in _descendants(db, table):
        for relation in (each.relation, kept.relation(each.name)):
            types = column_types(db, relation)
            texts = [column for column, type_ in types.items() if type_.startswith(("text", "character"))]
            if types.keys() >= set(table.key):
                _blank(db, relation, table, key, texts, values)
            elif texts and _holds(db, relation, texts, values):
                unreached.add(each.name)
    return sorted(unreached)


def compact(lake: Store, db: Connection, table: Table) -> None:
    descendants = [each for each in _descendants(db, table) if each.is_in_lake]
    histories = archive.state_histories(archive.read_publications(lake)) if descendants else {}
    for each in descendants:
        state.compact(lake, db, each, paths.state_path(each.name, histories[each.name][-1]))
        for relation in (each.relation, kept.relation(each.name)):
            if schemas.exists(db, relation):
                db.execute(sql("vacuum analyze {relation}", relation=relation))


def _descendants(db: Connection, table: Table) -> list[Stateful]:
    return [each for each in stateful.known(db) if f"{table.raw_schema}.{table.name}" in each.sources]


def _blank(db: Connection, relation: Identifier, table: Table, key: str, texts: list[str], values: list[str]) -> None:
    """In the person's rows: the columns that are named as personal ones, and any text that is one of their values."""
    named = [column for column in column_types(db, relation) if column in table.personal]
    blanks = [sql("{column} = null", column=Identifier(column)) for column in named]
    for column in set(texts) - {*named, *table.key}:
        unless_theirs = "{column} = case when {is_theirs} then null else {column} end"
        blanks.append(sql(unless_theirs, column=Identifier(column), is_theirs=_is_among(column, values)))
    if blanks:
        statement = "update {relation} as v set {blanks} where {is_person}"
        db.execute(sql(statement, relation=relation, blanks=joined(blanks), is_person=raw.has_key(table, key, "v")))


def _holds(db: Connection, relation: Identifier, texts: list[str], values: list[str]) -> bool:
    is_theirs = joined((_is_among(column, values) for column in texts), " or ")
    return bool(scalar(db, sql("select exists (select from {relation} where {it})", relation=relation, it=is_theirs)))


def _is_among(column: str, values: list[str]) -> Composable:
    return sql("lower(trim({column})) = any({values}::text[])", column=Identifier(column), values=values)

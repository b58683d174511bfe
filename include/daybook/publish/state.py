"""Keeps each stateful table as it is published: in the warehouse, to go back to, and in the lake."""

from collections.abc import Collection
from dataclasses import replace

from daybook.core.postgres import Connection, column_types
from daybook.ledger import builds, stateful
from daybook.ledger.builds import Build
from daybook.ledger.copies import STATEFUL
from daybook.ledger.stateful import Stateful
from daybook.publish.copies import Copier, Extent
from daybook.warehouse import definitions, differences, indexes, kept, schemas


def keep(db: Connection, build: Build, copier: Copier, but: Collection[str]) -> None:
    """In the transaction of a publication. The models in `but` are kept back, so their copies stay as they are."""
    states = builds.model_states(db)
    for table in stateful.known(db):
        if table.name in but:
            copy_kept(db, copier, table, "nothing")
            continue
        if table.name in build.models and build.models[table.name].kind != "stateful":
            stateful.forget(db, table)
            schemas.drop_relation(db, schemas.KEPT, schemas.table_for(table.name))
            continue
        is_built = states.get(table.name, "published") != "published"
        copy_kept(db, copier, table, _update_kept(db, table) if is_built else "nothing")


def copy_kept(db: Connection, copier: Copier, table: Stateful, changed: Extent) -> None:
    if column_types(db, kept.relation(table)):
        definition = replace(definitions.of(db, kept.relation(table)), readers=[])
        copier.keep(STATEFUL + table.name, definition, changed)


def _update_kept(db: Connection, table: Stateful) -> Extent:
    copy = kept.relation(table)
    has_same_columns = list(column_types(db, copy).items()) == list(column_types(db, table.relation).items())
    if not (has_same_columns and indexes.of(db, copy) == indexes.of(db, table.relation)):
        kept.copy(db, table)
        return "anything"
    if not differences.find(db, copy, table.relation):
        return "nothing"
    differences.remove(db, copy)
    differences.add(db, copy)
    return "difference"

"""Makes the published and the stateful tables what the lake says they were. No model is needed for that."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, has_role
from daybook.core.s3 import Store
from daybook.ledger.builds import Model
from daybook.ledger.copies import PUBLISHED, STATEFUL, Copy
from daybook.ledger.stateful import Stateful
from daybook.publish import configs, copies, tables
from daybook.publish.tables import Change
from daybook.warehouse import definitions, kept, schemas


def place_of(folder: str) -> tuple[str, str]:
    """A published table's schema and name."""
    schema, _, table = folder.removeprefix(PUBLISHED).partition(".")
    return schema, table


def published(
    lake: Store, db: Connection, folder: str, publication_id: int, day_column: str | None = None, narrows: bool = False
) -> tuple[Copy, Change]:
    """A table that is still there stays, with the views on it. A role that is gone gets no grant.

    With `narrows`, nor does a role that may not read the table now.
    """
    schema, table = place_of(folder)
    scratch = schemas.Place(schemas.KEPT, table)
    copy = copies.read_into(lake, db, folder, publication_id, scratch.relation)
    readers = [role for role in copy.definition.readers if role == "public" or has_role(db, role)]
    if narrows and schemas.exists(db, Identifier(schema, table)):
        was_open = {"reader", "public"} & set(readers)
        readers = [
            role for role in definitions.of(db, Identifier(schema, table)).readers if was_open or role in readers
        ]
    model = Model(
        scratch.schema,
        table,
        key=copy.definition.key,
        is_mart=True,
        day_column=day_column if copy.definition.types_by_column.get(day_column or "") == "date" else None,
        parents=[],
        published_in=schema,
        readers=readers,
    )
    if tables.has_same_shape(db, model):
        change = tables.update(db, model, only_logged=False, is_noted=False)
    else:
        change = tables.replace(db, model)
    configs.apply(db, model)
    schemas.drop_relation(db, scratch.schema, table)
    return copy, change


def state(lake: Store, db: Connection, table: Stateful, publication_id: int) -> Copy:
    copy = copies.read_into(lake, db, STATEFUL + table.name, publication_id, kept.relation(table))
    kept.put_back(db, table)
    return copy

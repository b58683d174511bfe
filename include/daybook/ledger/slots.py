"""How far each source's log has been read. A source with no row here is compared whole before its log is trusted."""

from dataclasses import dataclass
from datetime import date

from psycopg.types.json import Jsonb

from daybook.core.postgres import Connection, record


@dataclass(frozen=True)
class Slot:
    """Every change before `position` is in the lake."""

    source: str
    name: str
    # The oid of the source's publication.
    publication: int
    position: str
    # For each table that the log has covered since it was last compared: what its files were.
    tables: dict[str, str]
    # The day whose rows so far have all been read, so that the log alone can bring the rest.
    open_day: date | None


def of_source(db: Connection, source: str) -> Slot | None:
    return record(db, Slot, "select * from daybook.slots where source = %s", [source])


def save(db: Connection, slot: Slot) -> None:
    forget(db, slot.source)
    query = """
        insert into daybook.slots
        values (%(source)s, %(name)s, %(publication)s, %(position)s, %(tables)s, %(open_day)s)
    """
    db.execute(query, vars(slot) | {"tables": Jsonb(slot.tables)})


def forget(db: Connection, source: str) -> None:
    db.execute("delete from daybook.slots where source = %s", [source])

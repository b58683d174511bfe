"""The stateful models, also those that have been deleted since, and the days that each has been given."""

from dataclasses import astuple, dataclass, field
from datetime import date

from daybook.core.postgres import Connection, records
from daybook.warehouse.schemas import Place


@dataclass
class Stateful(Place):
    """A table whose rows raw cannot give back."""

    # The raw tables that it descends from.
    inputs: list[str]
    # A checksum of the SQL that wrote its oldest rows.
    logic: str
    # The days that it had at the last publication, those that runs have asked of it since, and those of them it has.
    days: list[date] = field(default_factory=list)
    asked: list[date] = field(default_factory=list)
    added: list[date] = field(default_factory=list)
    # What it was given since the last publication may be wrong, so the next build takes that back.
    is_suspect: bool = False
    # It has been told to start afresh, and that is not yet published.
    is_afresh: bool = False


def known(db: Connection) -> list[Stateful]:
    return records(db, Stateful, "select * from daybook.stateful order by 1, 2")


def save(db: Connection, table: Stateful) -> None:
    with db.transaction():
        forget(db, table)
        db.execute("insert into daybook.stateful values (%s, %s, %s, %s, %s, %s, %s, %s, %s)", astuple(table))


def forget(db: Connection, place: Place) -> None:
    db.execute('delete from daybook.stateful where (schema, "table") = (%s, %s)', [place.schema, place.table])


def suspect(db: Connection, tables: list[str]) -> None:
    """Of those that are among these, and those that descend from a raw table among them."""
    query = """update daybook.stateful set is_suspect = true where (inputs || (schema || '.' || "table")) && %s"""
    db.execute(query, [tables])


def mark_published(db: Connection, but: list[str]) -> None:
    query = """
        update daybook.stateful set
            days = array(select distinct unnest(days || added)),
            asked = array(select unnest(asked) except select unnest(added)),
            added = default,
            is_suspect = false,
            is_afresh = false
        where schema || '.' || "table" <> all(%s)
    """
    db.execute(query, [but])

"""The stateful models, also those that have been deleted since."""

from dataclasses import astuple, dataclass

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, records
from daybook.ledger.builds import Model


@dataclass(frozen=True)
class Stateful:
    """A table whose rows raw cannot give back."""

    schema: str
    table_name: str
    # The raw tables that it descends from.
    sources: list[str]
    # A checksum of the SQL that wrote its oldest rows.
    logic: str
    is_in_lake: bool = False

    @property
    def name(self) -> str:
        return f"{self.schema}.{self.table_name}"

    @property
    def relation(self) -> Identifier:
        return Identifier(self.schema, self.table_name)


def known(db: Connection) -> list[Stateful]:
    return records(db, Stateful, "select * from daybook.stateful order by schema, table_name")


def add(db: Connection, table: Stateful) -> None:
    """Its older rows still descend from the sources that it read before."""
    query = """
        insert into daybook.stateful as old values (%s, %s, %s, %s, %s)
        on conflict (schema, table_name) do update
        set sources = array(select distinct unnest(old.sources || excluded.sources))
    """
    db.execute(query, astuple(table))


def set_logic(db: Connection, model: Model, logic: str) -> None:
    query = "update daybook.stateful set logic = %s where schema = %s and table_name = %s"
    db.execute(query, [logic, model.schema, model.table])


def mark_in_lake(db: Connection, table: Stateful) -> None:
    query = "update daybook.stateful set is_in_lake = true where schema = %s and table_name = %s"
    db.execute(query, [table.schema, table.table_name])

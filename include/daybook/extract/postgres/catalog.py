"""What a Postgres source's catalog says of its tables."""

from dataclasses import dataclass
from typing import Any

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, records, scalars, sql, sql_file
from daybook.extract.database.catalog import CatalogTable


@dataclass(frozen=True)
class PostgresCatalog:
    """The Catalog of a Postgres database."""

    db: Connection
    default_schema = "public"

    def tables(self) -> list[CatalogTable]:
        return records(self.db, CatalogTable, sql_file(__file__, "source_tables.sql"))

    def stored_types(self, origin: tuple[str, str]) -> dict[str, str]:
        return {column.attname: column.stored_type for column in self._columns(origin)}

    def base_types(self, origin: tuple[str, str]) -> dict[str, str]:
        return {column.attname: column.base_type for column in self._columns(origin)}

    def sample(self, origin: tuple[str, str], column: str, rows: int) -> list[str | None]:
        query = "select {column}::text from {table} limit {rows}"
        return scalars(self.db, sql(query, column=Identifier(column), table=Identifier(*origin), rows=rows))

    def _columns(self, origin: tuple[str, str]) -> list[Any]:
        query = sql_file(__file__, "stored_types.sql", relation=Identifier(*origin).as_string())
        return self.db.execute(query).fetchall()

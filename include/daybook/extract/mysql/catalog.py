"""What a MySQL source's catalog says of its tables."""

import re
from collections import defaultdict
from dataclasses import dataclass

from daybook.extract.database.catalog import CatalogTable
from daybook.extract.mysql.columns import Column
from daybook.extract.mysql.connecting import Connection, quoted, rows

SYSTEM = ("information_schema", "mysql", "performance_schema", "sys")
OF_TABLE = "table_schema = coalesce(nullif(%s, ''), database()) and table_name = %s"
WRITES = re.compile(r"GRANT .*\b(ALL|INSERT|UPDATE|DELETE|DROP)\b.* ON ")

Origin = tuple[str, str]


@dataclass(frozen=True)
class MySqlCatalog:
    """The Catalog of the Connection's database, or of all if it names none."""

    db: Connection

    @property
    def default_schema(self) -> str:
        return rows(self.db, "select database()")[0][0] or ""

    def tables(self) -> list[CatalogTable]:
        query = """
            select table_schema, table_name, table_type like '%%VIEW' from information_schema.tables
            where table_schema = coalesce(database(), table_schema) and table_schema not in %s
            order by 1, 2
        """
        return [self.table((schema, name), bool(is_view)) for schema, name, is_view in rows(self.db, query, [SYSTEM])]

    def table(self, origin: Origin, is_view: bool = False) -> CatalogTable:
        query = f"select column_name from information_schema.statistics where {OF_TABLE} and seq_in_index = 1"
        return CatalogTable(
            *origin,
            key=next(iter(self.unique_keys(origin)), None),
            readable=list(self.columns(origin)),
            indexed=[column for (column,) in rows(self.db, query, origin)],
            is_writable=any(WRITES.match(grant) for (grant,) in rows(self.db, "show grants")),
            is_view=is_view,
        )

    def columns(self, origin: Origin) -> dict[str, Column]:
        query = f"""
            select column_name, concat(data_type), concat(column_type), numeric_precision, numeric_scale
            from information_schema.columns where {OF_TABLE} order by ordinal_position
        """
        return {row[0]: Column(*row) for row in rows(self.db, query, origin)}

    def stored_types(self, origin: Origin) -> dict[str, str]:
        return {name: column.stored_type for name, column in self.columns(origin).items()}

    def unique_keys(self, origin: Origin) -> list[list[str]]:
        """Those that are never null, the primary key first."""
        query = f"""
            select index_name, column_name, nullable = 'YES' from information_schema.statistics
            where {OF_TABLE} and non_unique = 0 order by index_name <> 'PRIMARY', index_name, seq_in_index
        """
        by_index = defaultdict(list)
        for index, column, may_be_null in rows(self.db, query, origin):
            by_index[index].append(None if may_be_null else column)
        return [[str(column) for column in key] for key in by_index.values() if all(key)]

    def engine(self, origin: Origin) -> str | None:
        """None for a view."""
        found = rows(self.db, f"select engine from information_schema.tables where {OF_TABLE}", origin)
        return found[0][0] if found else None

    def sample(self, origin: Origin, column: str, limit: int) -> list[str | None]:
        query = f"select concat({quoted(column)}) from {quoted(*origin)} limit {limit}"
        return [value for (value,) in rows(self.db, query)]

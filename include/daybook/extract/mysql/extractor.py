"""The Extractor of MySQL or MariaDB."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date

from daybook.core.problems import Problem
from daybook.core.sources import MySqlSource
from daybook.extract.database.catalog import checked_types, scans
from daybook.extract.database.extractor import DatabaseExtractor
from daybook.extract.database.snapshot import Snapshot
from daybook.extract.mysql.catalog import MySqlCatalog
from daybook.extract.mysql.connecting import connect, login_of
from daybook.extract.mysql.snapshot import open_snapshot
from daybook.extract.protocol import Keys


@dataclass(frozen=True)
class MySqlExtractor(DatabaseExtractor):
    """It has no log that Daybook follows."""

    source: MySqlSource

    def open_snapshot(self, last_day: date, erased: Keys) -> AbstractContextManager[Snapshot]:
        return open_snapshot(self.site, self.source, erased)

    def examine(self) -> Iterator[Problem]:
        with connect(self.site.url_of(self.source.connection)) as db:
            catalog = MySqlCatalog(db)
            is_writable = False
            for table in self.source.tables.values():
                checked_types(catalog.stored_types(table.origin), table)
                engine = catalog.engine(table.origin)
                found = catalog.table(table.origin, is_view=not engine)
                is_writable = found.is_writable
                yield from scans(table, found, "create index {column} on {table} ({column})")
                if engine and engine != "InnoDB":
                    problem = f"{table.origin_name} uses {engine}, which has no snapshots, so it is read as it changes."
                    yield Problem("warning", f"{problem} Run:  alter table {table.origin_name} engine = InnoDB")
            if is_writable:
                yield Problem("warning", "The login can write to the source. Use one that only reads.")

    def lineage_name(self, table: str) -> tuple[str, str]:
        login = login_of(self.site.url_of(self.source.connection))
        schema, name = self.source.tables[table].origin
        return f"mysql://{login['host']}:{login['port']}", f"{schema or login['database']}.{name}"

"""The Extractor of a Postgres database."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date

from daybook.core.postgres import Connection, connect, lineage_name
from daybook.core.problems import Problem
from daybook.core.sources import PostgresSource
from daybook.extract.database.extractor import DatabaseExtractor, Log
from daybook.extract.database.snapshot import Snapshot
from daybook.extract.postgres import checkup
from daybook.extract.postgres.log import following, setup
from daybook.extract.postgres.snapshot import open_snapshot
from daybook.extract.protocol import Keys
from daybook.ledger import slots


@dataclass(frozen=True)
class PostgresExtractor(DatabaseExtractor):
    """It may have a log to follow."""

    source: PostgresSource

    def open_snapshot(self, last_day: date, erased: Keys) -> AbstractContextManager[Snapshot]:
        return open_snapshot(self.site, self.source, last_day, erased)

    def open_log(self, db: Connection) -> Log | None:
        return following.open_log(self.site, self.source, db)

    def has_more_to_read(self, db: Connection) -> bool:
        has_log = self.source.capture == "log" or slots.of_source(db, self.source.name)
        return bool(has_log) or super().has_more_to_read(db)

    def examine(self) -> Iterator[Problem]:
        with connect(self.site.url_of(self.source.connection)) as db:
            yield from checkup.problems(db, self.source)
            if self.source.capture == "log":
                yield from setup.problems(self.site, db, self.source)

    def lineage_name(self, table: str) -> tuple[str, str]:
        return lineage_name(self.site.url_of(self.source.connection), self.source.tables[table].origin_name)

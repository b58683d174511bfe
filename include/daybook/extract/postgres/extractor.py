"""Reads every table of a Postgres source from one snapshot."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from functools import partial

from daybook.core.days import Days
from daybook.core.postgres import Connection, connect, lineage_name, sql
from daybook.core.problems import Problem
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable, PostgresSource
from daybook.core.threads import map_ahead
from daybook.extract.landing import Landing
from daybook.extract.postgres import checkup
from daybook.extract.postgres.compare import differing_keys
from daybook.extract.postgres.snapshot import Snapshot, open_snapshot
from daybook.extract.protocol import Keys, Request
from daybook.ledger import locks
from daybook.ledger.coverage import coverage
from daybook.warehouse import raw_columns

TABLES_AT_ONCE = 2


@dataclass(frozen=True)
class PostgresExtractor:
    """The Extractor of a Postgres database."""

    site: Site
    source: PostgresSource

    def stale_days(self, db: Connection, published: Collection[date]) -> set[date]:
        """None: rows that keep the gate shut are read by key, and reconciliation finds the rest."""
        return set()

    def has_more_to_read(self, db: Connection) -> bool:
        return bool(self._unfilled_tables(db))

    def land(self, request: Request) -> str:
        with self.site.warehouse() as db:
            loaded = coverage(db, self.source.name).loaded
            unfilled = self._unfilled_tables(db)
        with open_snapshot(self.site, self.source, max(request.days or loaded), request.erased) as snapshot:

            def land_table(table: DatabaseTable) -> int:
                rows = self._land_blocking(snapshot, table, request)
                # With no cursor, only a comparison can tell what has changed.
                if table in unfilled or (request.days_of(table.name) and not table.cursors):
                    rows += self._land_differences(snapshot, table, loaded)
                return rows + self._land_days(snapshot, table, request)

            rows = sum(map_ahead(land_table, self.source.tables.values(), TABLES_AT_ONCE))
        for table in unfilled:
            with locks.locked(self.site, "extract") as db:
                raw_columns.mark_filled(db, table)
        return self._summary(snapshot, rows, request)

    def reconcile(self, loaded: set[date], erased: Keys) -> str:
        differences = []
        with open_snapshot(self.site, self.source, max(loaded), erased) as snapshot:
            for table in self.source.tables.values():
                if rows := self._land_differences(snapshot, table, loaded):
                    differences.append(f"{rows:,} of {table.name}")
        if not differences:
            return "the warehouse matches the source"
        return f"rows that differed: {', '.join(differences)}"

    def examine(self) -> Iterator[Problem]:
        with connect(self.site.url_of(self.source.connection)) as db:
            yield from checkup.problems(db, self.source)

    def lineage_name(self, table: str) -> tuple[str, str]:
        return lineage_name(self.site.url_of(self.source.connection), ".".join(self.source.tables[table].origin))

    def _unfilled_tables(self, db: Connection) -> list[DatabaseTable]:
        return [table for table in self.source.tables.values() if raw_columns.are_unfilled(db, table)]

    def _land_blocking(self, snapshot: Snapshot, table: DatabaseTable, request: Request) -> int:
        keys = request.blocking.get(table.name)
        if not keys:
            return 0
        return Landing(self.site.lake, table, snapshot.observed_at).repair(snapshot.read_keys(table, keys))

    def _land_differences(self, snapshot: Snapshot, table: DatabaseTable, loaded: set[date]) -> int:
        """Land a repair or a tombstone for each row on which the source and raw disagree."""
        snapshot.require_sound_key(table, sql("true"))
        landing = Landing(self.site.lake, table, snapshot.observed_at)
        parts = enumerate(differing_keys(self.site, snapshot, table, loaded), 1)
        return sum(landing.repair(snapshot.read_keys(table, keys), part) for part, keys in parts)

    def _land_days(self, snapshot: Snapshot, table: DatabaseTable, request: Request) -> int:
        days = request.days_of(table.name)
        if not days:
            return 0
        spool = snapshot.read_days(table, Days(days[0], days[-1]))
        landing = Landing(self.site.lake, table, snapshot.observed_at, request.is_scheduled)
        return landing.days(days, spool, partial(snapshot.read_keys, table))

    def _summary(self, snapshot: Snapshot, rows: int, request: Request) -> str:
        summary = f"{rows:,} rows"
        if again := sum(map(len, request.blocking.values())):
            summary += f", of which {again:,} were blocking and read again"
        for table in self.source.tables.values():
            for column in snapshot.unlisted_columns(table):
                summary += (
                    f"\n{table.name} has a new column, {column}, which is not copied. "
                    f"List it under columns or left_out in {self.source.file}."
                )
        return summary

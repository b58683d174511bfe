"""Reads every table of a database from one snapshot."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from datetime import date
from typing import Any, Protocol

from daybook.core.days import ONE_DAY, Days
from daybook.core.postgres import Connection
from daybook.core.problems import Problem
from daybook.core.site import Site
from daybook.core.sources import DatabaseSource, DatabaseTable
from daybook.core.threads import map_ahead
from daybook.extract.database.reading import Reading
from daybook.extract.database.snapshot import Changes, Snapshot
from daybook.extract.protocol import Keys, Request
from daybook.ledger import landings, loads, locks
from daybook.ledger.coverage import coverage
from daybook.warehouse import access, raw_columns, schemas


class Log(Protocol):
    """A source's own record of the keys that change."""

    def changes(self, snapshot: Any, open_days: list[date]) -> Changes: ...

    def confirm(self, changes: Changes) -> None:
        """Their rows are in the lake."""


@dataclass(frozen=True)
class Known:
    """What the warehouse has of a source when a landing starts."""

    loaded: set[date]
    unfilled: list[DatabaseTable]
    # For each table, the days that raw has only from before their end. None, if it lacks anything that has landed.
    begun: dict[str, set[date]]


@dataclass(frozen=True)
class DatabaseExtractor(ABC):
    """The Extractor of a database, but for what is particular to its kind."""

    site: Site
    source: DatabaseSource

    @abstractmethod
    def open_snapshot(self, last_day: date, erased: Keys) -> AbstractContextManager[Snapshot]:
        """One that holds every commit made up to the end of `last_day`."""

    @abstractmethod
    def examine(self) -> Iterator[Problem]: ...

    @abstractmethod
    def lineage_name(self, table: str) -> tuple[str, str]: ...

    def open_log(self, db: Connection) -> Log | None:
        return None

    def stale_days(self, db: Connection, published: Collection[date]) -> set[date]:
        """None: rows that keep the gate shut are read by key, and reconciliation finds the rest."""
        return set()

    def has_more_to_read(self, db: Connection) -> bool:
        return bool(self._unfilled_tables(db))

    def land(self, request: Request) -> str:
        name = self.source.name
        with ExitStack() as stack:
            db = stack.enter_context(self.site.warehouse())
            self._make_raw_tables(db)
            # Plain readings of ended days may run side by side, as in a backfill.
            is_plain = not (request.reaches_now or self.has_more_to_read(db))
            if is_guarded := not is_plain or not landings.days_begun(db, name).isdisjoint(request.days):
                db = stack.enter_context(landings.alone(self.site, name))
            known = self._known(db)
            log = self.open_log(db)
            last_day = max(request.days or known.loaded, default=self.site.settings.start_date - ONE_DAY)
            with self.open_snapshot(last_day, request.erased) as snapshot:
                open_days = self._open_days(snapshot, request, known) if request.reaches_now else []
                changes = log.changes(snapshot, open_days) if log else Changes()
                if is_guarded:
                    landings.start(db, name, snapshot.observed_at, [*request.days, *open_days])

                def land_table(table: DatabaseTable) -> int:
                    reading = Reading(self.site, snapshot, table, open_days, request.is_scheduled)
                    _read(reading, request, known, changes)
                    return reading.rows

                rows = sum(map_ahead(land_table, self.source.tables.values(), snapshot.tables_at_once))
            self.site.lake.sync()
            landings.finish(db, name, snapshot.observed_at, has_landed=bool(rows or request.days))
            if log:
                log.confirm(changes)
        for table in known.unfilled:
            with locks.locked(self.site, "extract") as db:
                raw_columns.mark_filled(db, table)
        return "\n".join([self._summary(snapshot, rows, request), *changes.notes])

    def reconcile(self, loaded: set[date], erased: Keys) -> str:
        differences = []
        skipped = 0
        with landings.alone(self.site, self.source.name) as db:
            with self.open_snapshot(max(loaded), erased) as snapshot:
                landings.start(db, self.source.name, snapshot.observed_at, [])
                for table in self.source.tables.values():
                    reading = Reading(self.site, snapshot, table)
                    skipped += reading.differences(loaded)
                    if reading.rows:
                        differences.append(f"{reading.rows:,} of {table.name}")
            landings.finish(db, self.source.name, snapshot.observed_at, has_landed=bool(differences))
        found = f"rows that differed: {', '.join(differences)}" if differences else "the warehouse matches the source"
        if skipped:
            found += f", but {skipped:,} rows were not compared: their days have not been run. See `daybook status`."
        return found

    def _unfilled_tables(self, db: Connection) -> list[DatabaseTable]:
        return [table for table in self.source.tables.values() if raw_columns.are_unfilled(db, table)]

    def _make_raw_tables(self, db: Connection) -> None:
        """Of tables that were listed by hand, to compare with."""
        if lacking := [table for table in self.source.tables.values() if not schemas.exists(db, table.raw)]:
            with locks.locked(self.site, "extract") as holder:
                for table in lacking:
                    access.prepare_raw(holder, table)

    def _known(self, db: Connection) -> Known:
        is_level = not landings.are_waiting(db, self.source.name)
        begun = loads.days_only_begun(db, self.source.name) if is_level else {}
        return Known(coverage(db, self.source.name).loaded, self._unfilled_tables(db), begun)

    def _open_days(self, snapshot: Snapshot, request: Request, known: Known) -> list[date]:
        """Today; and yesterday too until its own run, or the last minutes before midnight would be missing."""
        recent = Days(max(snapshot.today - ONE_DAY, self.site.settings.start_date), snapshot.today)
        return [day for day in recent if day not in known.loaded and day not in request.days]

    def _summary(self, snapshot: Snapshot, rows: int, request: Request) -> str:
        summary = f"{rows:,} rows"
        if request.reaches_now:
            summary += f", up to {snapshot.observed_at.astimezone(self.site.settings.timezone):%H:%M:%S} today"
        if again := sum(map(len, request.blocking.values())):
            summary += f", of which {again:,} were blocking and read again"
        for table in self.source.tables.values():
            for column in snapshot.unlisted_columns(table):
                summary += (
                    f"\n{table.name} has a new column, {column}, which is not copied. "
                    f"List it under columns or left_out in {self.source.file}."
                )
        return summary


def _read(reading: Reading, request: Request, known: Known, changes: Changes) -> None:
    table = reading.table
    days = request.days_of(table.name)
    logged = changes.keys.get(table.name)
    reading.by_key(request.blocking.get(table.name, []))

    # With no cursor and no log, only a comparison can tell what has changed.
    is_blind = not table.cursors and logged is None and bool(days or reading.open_days)
    has_lost_track = table.name in changes.to_compare and bool(known.loaded or not table.cursors)
    if table in known.unfilled or is_blind or has_lost_track:
        reading.differences(known.loaded)
    elif reading.open_days and logged is None:
        reading.strays()
    if not table.cursors:
        reading.by_key(logged or [])
        reading.whole_days(days)
        return
    if logged is not None and not days and changes.covers_open_days:
        reading.logged_into_open_days(logged)
        return

    every_day = [*days, *reading.open_days]
    reading.logged(logged or [], but_for_days=every_day)
    begun = known.begun.get(table.name, set()).intersection(every_day)
    # Only with today among them can the rows that have left a day be told from those that have moved on.
    if begun and reading.open_days:
        begun.update(reading.open_days)
        reading.news_of_days(sorted(begun))
        every_day = [day for day in every_day if day not in begun]
    reading.whole_days(every_day)

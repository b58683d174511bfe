"""Lands one table from one snapshot: its days, the open day so far, and the rows that are known to have changed."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import partial

from daybook.core.days import Days, ranges
from daybook.core.site import Site
from daybook.core.sources import DatabaseTable
from daybook.extract.database import news
from daybook.extract.database.compare import Comparison
from daybook.extract.database.snapshot import Snapshot, in_parts
from daybook.extract.landing import Landing


@dataclass
class Reading:
    """Each method adds to `rows`."""

    site: Site
    snapshot: Snapshot
    table: DatabaseTable
    # The days that this reading does not complete.
    open_days: list[date] = field(default_factory=list)
    is_scheduled: bool = False
    rows: int = 0
    repairs: int = 0

    @property
    def landing(self) -> Landing:
        observed_at = self.snapshot.observed_at
        return Landing(self.site, self.table, observed_at, self.is_scheduled, open_days=self.open_days)

    def by_key(self, keys: list[str]) -> None:
        """Apart from any day."""
        for part in in_parts(keys):
            self.rows += self.landing.repair(self.snapshot.read_keys(self.table, part), self.repairs)
            self.repairs += 1

    def differences(self, loaded: set[date]) -> int:
        """A repair or a tombstone for each row on which the source and raw disagree. Returns how many it skipped."""
        comparison = Comparison(self.site, self.snapshot, self.table, loaded)
        for keys in comparison.differing_keys():
            self.by_key(keys)
        return comparison.skipped

    def whole_days(self, days: list[date]) -> None:
        if days:
            spool = self.snapshot.read_days(self.table, Days(min(days), max(days)))
            self.rows += self.landing.days(days, spool, partial(self.snapshot.read_keys, self.table))

    def news_of_days(self, days: list[date]) -> None:
        """For days of which raw has all that has landed."""
        ending = [day for day in days if day not in self.open_days]
        found = news.keys_by_day(self.site, self.snapshot, self.table, days, ending)
        for day in days:
            self._add_to_day(day, found[day])
        self.by_key(found[None])

    def strays(self) -> None:
        """The rows that no day up to today has."""
        self.by_key(news.stray_keys(self.site, self.snapshot, self.table))

    def logged(self, keys: list[str], but_for_days: Iterable[date]) -> None:
        """The rows that the log names, unless they are in days that this reading takes anyway."""
        self.by_key(self.snapshot.sort_keys(self.table, keys, ranges(but_for_days))[1])

    def logged_into_open_days(self, keys: list[str]) -> None:
        elsewhere = set(keys)
        for day in self.open_days:
            inside, _ = self.snapshot.sort_keys(self.table, keys, [Days(day, day)])
            self._add_to_day(day, inside)
            elsewhere.difference_update(inside)
        self.by_key([key for key in keys if key in elsewhere])

    def _add_to_day(self, day: date, keys: list[str]) -> None:
        """A day that is complete gets a batch that says so, even with no rows."""
        if keys or day not in self.open_days:
            spools = [self.snapshot.read_keys(self.table, part) for part in list(in_parts(keys)) or [[]]]
            self.rows += self.landing.add_to_day(day, spools)

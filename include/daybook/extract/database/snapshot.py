"""What Daybook asks of a database, as it was at one instant."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date, datetime

from psycopg.sql import Composable

from daybook.core.days import Days, day_of
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import DatabaseSource, DatabaseTable
from daybook.extract.database.window import Window
from daybook.extract.protocol import Keys
from daybook.extract.spool import Spool
from daybook.ledger.slots import Slot

KEYS_AT_ONCE = 100_000


class Snapshot(ABC):
    """The source as it was at `observed_at`."""

    # For each table: its listed columns in the types that they are read in, and the names of all that it has.
    types: dict[str, dict[str, str]]
    own_columns: dict[str, list[str]]
    tables_at_once = 1

    def __init__(self, site: Site, source: DatabaseSource, observed_at: datetime, erased: Keys) -> None:
        self.site = site
        self.settings = site.settings
        self.source = source
        self.observed_at = observed_at
        self.erased = erased

    @property
    def today(self) -> date:
        return day_of(self.observed_at, self.settings.timezone)

    def window(self, table: DatabaseTable, days: Days) -> Window:
        return Window(self.settings, self.source, table, days)

    def unlisted_columns(self, table: DatabaseTable) -> list[str]:
        listed = {*table.columns, *table.left_out}
        return [column for column in self.own_columns[table.name] if column not in listed]

    @abstractmethod
    def read_days(self, table: DatabaseTable, days: Days) -> Spool:
        """One scan for all the days. A row goes to each day that one of its cursors falls in."""

    @abstractmethod
    def read_keys(self, table: DatabaseTable, keys: list[str]) -> Spool:
        """The rows with these keys, given as JSON objects, and a tombstone for each that is gone."""

    @abstractmethod
    def in_postgres(
        self, table: DatabaseTable, types: dict[str, str], window: Window | None = None
    ) -> AbstractContextManager[tuple[Connection, Composable]]:
        """A relation with the table's rows in these types, at least those of the window, to compare raw with."""

    def sort_keys(self, table: DatabaseTable, keys: list[str], spans: list[Days]) -> tuple[list[str], list[str]]:
        """Those whose rows are in these days, and the others. Only a database with a log is given any."""
        return [], keys


@dataclass(frozen=True)
class Changes:
    """What a log says of one snapshot. A table that it does not follow is in neither of the first two."""

    keys: Keys = field(default_factory=dict)
    # The tables that it follows from now on, and of whose past it cannot be sure.
    to_compare: set[str] = field(default_factory=set)
    # Whether these keys are all that is new in the open days.
    covers_open_days: bool = False
    notes: list[str] = field(default_factory=list)
    slot: Slot | None = None


def in_parts(keys: list[str]) -> Iterator[list[str]]:
    return (keys[start : start + KEYS_AT_ONCE] for start in range(0, len(keys), KEYS_AT_ONCE))

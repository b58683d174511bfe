"""What Daybook asks of every kind of source."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import date
from typing import Protocol

from daybook.core.postgres import Connection
from daybook.core.problems import Problem

# Keys, as JSON, by the name of their table.
Keys = dict[str, list[str]]


@dataclass(frozen=True)
class Request:
    """What a run wants of a source."""

    days: list[date]
    is_scheduled: bool = False
    # The rows that keep the gate shut, and those whose personal columns must not land.
    blocking: Keys = field(default_factory=dict)
    erased: Keys = field(default_factory=dict)
    # For each table that was listed late, the days that its source has loaded without it.
    unread: dict[str, set[date]] = field(default_factory=dict)
    # Also read today so far. Only a source that `can_read_today` is asked to.
    reaches_now: bool = False
    # Someone has asked for these days to be read again.
    is_again: bool = False

    def days_of(self, table: str) -> list[date]:
        return sorted({*self.days, *self.unread.get(table, ())})


class Extractor(Protocol):
    """Reads one source. Each kind is made from a Site and that kind's model of a source file."""

    def stale_days(self, db: Connection, published: Collection[date]) -> set[date]:
        """The days to read although nobody asked again: some of these, or days whose rows keep the gate shut."""

    def has_more_to_read(self, db: Connection) -> bool:
        """Whether a run with no day to read has anything to land."""

    def land(self, request: Request) -> str:
        """Write the rows of these days to the lake. Returns a summary."""

    def reconcile(self, loaded: set[date], erased: Keys) -> str:
        """Land what the source now holds for these days and raw does not. Returns a summary."""

    def examine(self) -> Iterable[Problem] | None:
        """For `daybook doctor`. None if nothing can be told before a run."""

    def lineage_name(self, table: str) -> tuple[str, str]:
        """A table's namespace and name in OpenLineage."""

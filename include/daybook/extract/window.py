"""Which day a source row belongs to, as SQL."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from psycopg.sql import SQL, Composable, Identifier

from daybook import pgtypes
from daybook.days import ONE_DAY, Days, midnight
from daybook.errors import Refused
from daybook.postgres import joined, sql
from daybook.settings import Settings
from daybook.sources import Source, Table


class Window:
    """Day boundaries in each cursor's own type, so that the source's indexes serve and no session zone matters."""

    def __init__(self, settings: Settings, source: Source, table: Table) -> None:
        self.settings = settings
        self.source = source
        self.table = table

    def contains(self, days: Days) -> Composable:
        """True for a row with any cursor in these days."""
        tests = (
            sql(
                "{cursor} >= {start} and {cursor} < {end}",
                cursor=Identifier(cursor),
                start=self._start(cursor, days.first),
                end=self._start(cursor, days.last + ONE_DAY),
            )
            for cursor in self.table.cursors
        )
        return sql("({tests})", tests=joined(tests, " or ") if self.table.cursors else SQL("false"))

    def positions(self, days: Days) -> list[Composable]:
        """For each cursor, its day's position among these days, counted from 1."""
        starts = Days(days.first, days.last + ONE_DAY)
        return [
            sql(
                "coalesce(width_bucket({cursor}::{type}, {starts}::{type}[]), 0)",
                cursor=Identifier(cursor),
                starts=[self._start(cursor, day) for day in starts],
                type=SQL(self.table.columns[cursor]),
            )
            for cursor in self.table.cursors
        ]

    def _start(self, cursor: str, day: date) -> str:
        type_ = self.table.columns[cursor]
        if day == self.settings.start_date:
            return "-infinity"
        if type_ == "date":
            return str(day)
        instant: datetime = midnight(day, self.settings.timezone)
        if type_ == pgtypes.TIMESTAMPTZ:
            return str(instant)
        if type_ == pgtypes.TIMESTAMP:
            return str(instant.astimezone(self._zone).replace(tzinfo=None))
        raise Refused(f"The cursor {self.table.name}.{cursor} is {type_}. Choose a date or a timestamp.")

    @property
    def _zone(self) -> ZoneInfo:
        return self.source.timezone or self.settings.timezone

"""Which day a source row belongs to: in SQL for the source to filter and count by, and in Arrow to split rows by."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
from psycopg.sql import SQL, Composable, Identifier

from daybook.core import pgtypes
from daybook.core.days import ONE_DAY, Days, midnight
from daybook.core.errors import Refused
from daybook.core.postgres import joined, sql
from daybook.core.settings import Settings
from daybook.core.sources import DatabaseTable, Source
from daybook.lake import arrow

ROW_BITS = 32


@dataclass
class Window:
    """Day boundaries in each cursor's own type, so that the source's indexes serve and no session zone matters."""

    settings: Settings
    source: Source
    table: DatabaseTable
    days: Days
    # Whether it is instead of the rows that no day up to the last one has: each cursor is null, or later.
    is_beyond: bool = False

    def contains(self) -> Composable:
        """True for a row with any cursor in these days."""
        if self.is_beyond:
            later = "({cursor} is null or {cursor} >= {end})"
            ends = {cursor: _literal(self.starts(cursor)[-1]) for cursor in self.table.cursors}
            return joined((sql(later, cursor=Identifier(cursor), end=end) for cursor, end in ends.items()), " and ")
        tests = (
            sql(
                "{cursor} >= {start} and {cursor} < {end}",
                cursor=Identifier(cursor),
                start=_literal(self._start(cursor, self.days.first)),
                end=_literal(self._start(cursor, self.days.last + ONE_DAY)),
            )
            for cursor in self.table.cursors
        )
        return sql("({tests})", tests=joined(tests, " or ") if self.table.cursors else SQL("false"))

    def positions(self) -> list[Composable]:
        """For each cursor, its day's position among these days, counted from 1."""
        return [
            sql(
                "coalesce(width_bucket({cursor}::{type}, {starts}::{type}[]), 0)",
                cursor=Identifier(cursor),
                starts=list(map(_literal, self.starts(cursor))),
                type=SQL(self.table.columns[cursor]),
            )
            for cursor in self.table.cursors
        ]

    def split(self, batch: pa.RecordBatch, cursors: list[pa.Array]) -> Iterator[tuple[date, pa.RecordBatch]]:
        """The rows of each day, given the values of each cursor. A row goes to each day that one of them falls in."""
        if not cursors:
            return
        # Each pair of a day's position and a row is packed into one integer, so that one sort groups rows by day.
        row = np.arange(len(batch), dtype=np.int64)
        pairs = []
        for edges, values in zip(self._edges, cursors, strict=True):
            # Numpy sorts a null after every time, and so after the last day.
            position = np.searchsorted(edges, values.to_numpy(zero_copy_only=False), side="right")
            pairs.append(position << ROW_BITS | row)
        ordered = np.sort(np.concatenate(pairs), kind="stable")
        ordered = ordered[np.diff(ordered, prepend=-1) != 0]  # two cursors in one day are one row of it
        bounds = np.searchsorted(ordered >> ROW_BITS, np.arange(1, len(self.days) + 2))
        rows = ordered & ((1 << ROW_BITS) - 1)
        for day, (start, end) in zip(self.days, pairwise(bounds), strict=True):
            if end > start:
                yield day, batch.take(rows[start:end])

    @cached_property
    def _edges(self) -> list[np.ndarray]:
        edges = []
        for cursor in self.table.cursors:
            starts = pa.array(self.starts(cursor), arrow.NATIVE[self.table.columns[cursor]])
            earliest = pa.scalar(date.min).cast(starts.type)
            edges.append(starts.fill_null(earliest).to_numpy(zero_copy_only=False))
        return edges

    def starts(self, cursor: str) -> list[date | datetime | None]:
        """Of each day, and of the day after."""
        return [self._start(cursor, day) for day in Days(self.days.first, self.days.last + ONE_DAY)]

    def _start(self, cursor: str, day: date) -> date | datetime | None:
        """None for the first day, which also takes every older row."""
        type_ = self.table.columns[cursor]
        if type_ not in pgtypes.TIMES:
            raise Refused(f"The cursor {self.table.name}.{cursor} is {type_}. Choose a date or a timestamp.")
        if day == self.settings.start_date:
            return None
        if type_ == "date":
            return day
        instant = midnight(day, self.settings.timezone)
        if type_ == pgtypes.TIMESTAMPTZ:
            return instant
        return instant.astimezone(self.source.timezone or self.settings.timezone).replace(tzinfo=None)


def _literal(start: date | datetime | None) -> str:
    return str(start or "-infinity")

"""Which day a source row belongs to: in SQL for the source to filter and count by, and in Arrow to split rows by."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa
from psycopg.sql import SQL, Composable, Identifier

from daybook import pgtypes
from daybook.days import ONE_DAY, Days, midnight
from daybook.errors import Refused
from daybook.lake import arrow
from daybook.postgres import joined, sql
from daybook.settings import Settings
from daybook.sources import Source, Table


class Window:
    """Day boundaries in each cursor's own type, so that the source's indexes serve and no session zone matters."""

    def __init__(self, settings: Settings, source: Source, table: Table, days: Days) -> None:
        self.settings, self.source, self.table, self.days = settings, source, table, days

    def contains(self) -> Composable:
        """True for a row with any cursor in these days."""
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
                starts=list(map(_literal, self._starts(cursor))),
                type=SQL(self.table.columns[cursor]),
            )
            for cursor in self.table.cursors
        ]

    def split(self, batch: pa.RecordBatch, cursors: list[pa.Array]) -> Iterator[tuple[date, pa.RecordBatch]]:
        """The rows of each day, given the values of each cursor. A row goes to each day that one of them falls in."""
        if not cursors:
            return
        row, pairs = np.arange(len(batch), dtype=np.int64), []
        for edges, values in zip(self._edges, cursors, strict=True):
            # Numpy sorts a null after every time, and so after the last day.
            position = np.searchsorted(edges, values.to_numpy(zero_copy_only=False), side="right")
            pairs.append(position << 32 | row)
        ordered = np.sort(np.concatenate(pairs), kind="stable")
        ordered = ordered[np.diff(ordered, prepend=-1) != 0]  # two cursors in one day are one row of it
        bounds = np.searchsorted(ordered >> 32, np.arange(1, len(self.days) + 2))
        for day, (start, end) in zip(self.days, pairwise(bounds), strict=True):
            if end > start:
                yield day, batch.take(ordered[start:end] & 0xFFFFFFFF)

    @cached_property
    def _edges(self) -> list[np.ndarray]:
        edges = []
        for cursor in self.table.cursors:
            starts = pa.array(self._starts(cursor), arrow.NATIVE[self.table.columns[cursor]])
            earliest = pa.scalar(date.min).cast(starts.type)
            edges.append(starts.fill_null(earliest).to_numpy(zero_copy_only=False))
        return edges

    def _starts(self, cursor: str) -> list[date | datetime | None]:
        return [self._start(cursor, day) for day in Days(self.days.first, self.days.last + ONE_DAY)]

    def _start(self, cursor: str, day: date) -> date | datetime | None:
        """None for the first day, which is open to the left."""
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

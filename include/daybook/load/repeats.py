"""A row lands in each day that one of its cursors falls in. This tells which copies a later day is likely to repeat.

Those go straight to the versions, which is much faster than moving them there. A wrong guess is put right afterwards.
"""

from dataclasses import dataclass
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.days import ONE_DAY, midnight
from daybook.core.sources import DatabaseTable, Table
from daybook.lake import arrow


@dataclass(frozen=True)
class Repeats:
    """For one table in one load, whose latest object is of `last_day`."""

    table: Table
    zone: ZoneInfo
    last_day: date | None

    def among(self, rows: pa.RecordBatch, day: date | None) -> pa.Array:
        found = arrow.constant(False, pa.bool_(), len(rows))
        if not (isinstance(self.table, DatabaseTable) and day and self.last_day):
            return found
        for name in set(self.table.cursors).intersection(rows.schema.names):
            times = rows[name]
            if pa.types.is_temporal(times.type):
                is_later = pc.greater_equal(times, self._end(day, times.type))
                is_in_load = pc.less(times, self._end(self.last_day, times.type))
                found = pc.or_(found, pc.and_(is_later, is_in_load).fill_null(False))
        return found

    def _end(self, day: date, type_: pa.DataType) -> date | datetime:
        if pa.types.is_date(type_):
            return day + ONE_DAY
        instant = midnight(day + ONE_DAY, self.zone)
        return instant if type_.tz else instant.astimezone(self.zone).replace(tzinfo=None)

"""Writes what was read from a source, of any kind, to the lake."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from os.path import commonprefix

import pyarrow as pa

from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.core.threads import map_ahead
from daybook.core.totals import Totals
from daybook.extract import unchanged
from daybook.extract.spool import Spool
from daybook.lake import objects, paths
from daybook.ledger import extracts, loads

UPLOADS_AT_ONCE = 3

# Given keys as JSON, what the source now holds for them, under the day None.
ReadKeys = Callable[[list[str]], Spool]


@dataclass(frozen=True)
class Landing:
    """One table, as it was at `observed_at`."""

    site: Site
    table: Table
    observed_at: datetime
    is_scheduled: bool = False
    files: list[str] = field(default_factory=list)
    # The days that have not ended, or whose own run is still to come.
    open_days: list[date] = field(default_factory=list)

    @property
    def lake(self) -> Store:
        return self.site.lake

    def days(self, days: list[date], spool: Spool, read_keys: ReadKeys | None = None) -> int:
        """Add a batch to each day's object, with what `read_keys` says of the keys that have left it."""
        existing = self.lake.etags(commonprefix([paths.day_path(self.table, day) for day in days]))  # noqa: RUF071
        return sum(map_ahead(lambda day: self._day(day, spool, existing, read_keys), days, UPLOADS_AT_ONCE))

    def add_to_day(self, day: date, spools: list[Spool]) -> int:
        """Add rows that were read by key to a day's object."""
        path = paths.day_path(self.table, day)
        totals = Totals()
        for spool in spools:
            totals.add(spool.totals[None])
        parts = [spool.rows(None) for spool in spools]
        objects.add_batch(self.lake, path, self._batch(totals, day), parts, exists=bool(self.lake.etags(path)))
        return totals.rows

    def repair(self, spool: Spool, part: int = 0) -> int:
        """Land rows that were read by key, apart from any day."""
        path = paths.repair_path(self.table, self.observed_at, part)
        batch = self._batch(spool.totals[None])
        objects.add_batch(self.lake, path, batch, [spool.rows(None)], exists=False)
        return batch.source_rows

    def _day(self, day: date, spool: Spool, existing: dict[str, str], read_keys: ReadKeys | None) -> int:
        path = paths.day_path(self.table, day)
        parts = [spool.rows(day)]
        totals = spool.totals[day]
        left_out = Totals()
        old = self._open_if_sound(path) if path in existing else None
        if old:
            with old:
                strays = self._keys_that_left(old, parts[0])
            if strays and read_keys:
                again = read_keys(strays)
                parts.append(again.rows(None))
                totals.add(again.totals[None])
            parts, left_out = self._without_unchanged(day, old, parts)
            totals.subtract(left_out)
        if totals.rows or day not in self.open_days:
            batch = replace(self._batch(totals, day), unchanged_rows=left_out.rows)
            objects.add_batch(self.lake, path, batch, parts, exists=bool(old))
        return totals.rows + left_out.rows

    def _open_if_sound(self, path: str) -> objects.LakeObject | None:
        try:
            return objects.LakeObject(self.lake, path)
        except objects.Damaged:
            objects.set_aside(self.lake, path, paths.stamp(self.observed_at))
            return None

    def _without_unchanged(
        self, day: date, old: objects.LakeObject, parts: list[objects.Rows]
    ) -> tuple[list[objects.Rows], Totals]:
        """Raw can tell only if it lacks nothing that has landed, and the object has lost nothing that raw has."""
        left_out = Totals()
        with self.site.warehouse() as db:
            loaded = {at for _, at in loads.loaded_batches(db, [old.path])}
            if not (loaded <= old.by_time.keys() and extracts.is_the_only_one(db, self.table.source)):
                return parts, left_out
            news = []
            for part in parts:
                rows, totals = unchanged.leave_out(db, self.table, day, part)
                news.append(rows)
                left_out.add(totals)
        return news, left_out

    def _keys_that_left(self, old: objects.LakeObject, new: objects.Rows) -> list[str]:
        """The keys that the object holds and the day no longer does: rows moved to another day, or deleted."""
        key = self.table.key
        schema = pa.schema([(column, pa.large_string()) for column in key])

        def keys(batches: Iterable[pa.RecordBatch]) -> pa.Table:
            return pa.Table.from_batches((batch.select(key).cast(schema) for batch in batches), schema)

        left = keys(old.read(key)).join(keys(new.read()), key, join_type="left anti", use_threads=False)
        return sorted({json.dumps(each) for each in left.to_pylist()})

    def _batch(self, totals: Totals, day: date | None = None) -> objects.Batch:
        sums = {column: str(total) for column, total in totals.sums.items()}
        is_open = day in self.open_days
        is_scheduled = self.is_scheduled and not is_open
        return objects.Batch(self.observed_at.isoformat(), totals.rows, sums, is_scheduled, self.files, is_open)

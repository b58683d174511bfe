"""Lands a run's days: one object a table and day."""

import json
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from os.path import commonprefix

import pyarrow as pa

from daybook import ledger
from daybook.days import ONE_DAY, Days, midnight
from daybook.extract.snapshot import Snapshot, snapshot
from daybook.extract.spool import Spool, Totals
from daybook.lake import objects, paths
from daybook.lake.store import Store
from daybook.site import Site
from daybook.sources import Source, Table

TABLES_AT_ONCE = 2
UPLOADS_AT_ONCE = 3


def extract(site: Site, source: Source, days: Days, *, reextract: bool = False, is_scheduled: bool = False) -> str:
    """Read the days that are not published yet, and the keys that block the gate. Returns a summary."""
    with site.warehouse() as db:
        published = set() if reextract else ledger.published_days(db, source.name)
        failing = ledger.blocking_keys(db, source.name)
    wanted = [day for day in days if day not in published]
    if not wanted and not failing:
        return f"{days}: published already, so the source was left alone"

    lake = site.lake
    with (
        snapshot(site, source, midnight(days.last + ONE_DAY, site.settings.timezone)) as view,
        ThreadPoolExecutor(UPLOADS_AT_ONCE) as uploads,
        ThreadPoolExecutor(TABLES_AT_ONCE) as readers,
    ):

        def land(table: Table) -> list[Future[int]]:
            if keys := failing.get(table.name):
                land_keys(lake, view, table, keys)
            if not wanted:
                return []
            spool = view.read_days(table, Days(wanted[0], wanted[-1]))
            existing = lake.etags(commonprefix([paths.day_path(table, day) for day in wanted]))  # noqa: RUF071
            return [uploads.submit(_land_day, lake, view, table, day, spool, existing, is_scheduled) for day in wanted]

        rows = sum(upload.result() for each in readers.map(land, source.tables.values()) for upload in each)
    again = sum(map(len, failing.values()))
    return f"{days}: {rows:,} rows" + (f", and {again:,} blocking rows read again" if again else "")


def land_keys(lake: Store, view: Snapshot, table: Table, keys: list[str], part: int = 0) -> Totals:
    """Land what the source now holds for these keys, apart from any day."""
    spool = view.read_keys(table, keys)
    batch = _batch(view, spool.totals[None], is_scheduled=False)
    objects.add_batch(lake, paths.repair_path(table, view.observed_at, part), batch, [spool.rows(None)], exists=False)
    return spool.totals[None]


def _land_day(
    lake: Store, view: Snapshot, table: Table, day: date, spool: Spool, existing: dict[str, str], is_scheduled: bool
) -> int:
    path = paths.day_path(table, day)
    parts, totals, exists = [spool.rows(day)], spool.totals[day], path in existing
    if exists:
        try:
            strays = _keys_that_left(lake, path, table, parts[0])
        except objects.Damaged:
            objects.set_aside(lake, path, paths.stamp(view.observed_at))
            strays, exists = [], False
        if strays:
            again = view.read_keys(table, strays)
            parts.append(again.rows(None))
            totals.add(again.totals[None])
    objects.add_batch(lake, path, _batch(view, totals, is_scheduled), parts, exists)
    return totals.rows


def _keys_that_left(lake: Store, path: str, table: Table, new: objects.Rows) -> list[str]:
    """The keys that the object holds and the window no longer does: rows moved to another day, or deleted."""
    schema = pa.schema([(column, pa.large_string()) for column in table.key])

    def keys(batches: Iterable[pa.RecordBatch]) -> pa.Table:
        return pa.Table.from_batches((batch.select(table.key).cast(schema) for batch in batches), schema)

    with objects.LakeObject(lake, path) as old:
        left = keys(old.read(table.key)).join(keys(new.read()), table.key, join_type="left anti", use_threads=False)
    return sorted({json.dumps(key) for key in left.to_pylist()})


def _batch(view: Snapshot, totals: Totals, is_scheduled: bool) -> objects.Batch:
    sums = {column: str(total) for column, total in totals.sums.items()}
    return objects.Batch(view.observed_at.isoformat(), totals.rows, sums, is_scheduled)

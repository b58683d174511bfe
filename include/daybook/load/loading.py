"""A load: every batch that raw lacks, in one transaction over all tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from itertools import chain

from daybook.core.days import ONE_DAY
from daybook.core.postgres import Connection, names, sql
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.core.sources import Source, Table
from daybook.core.threads import map_ahead
from daybook.lake import paths
from daybook.lake.objects import Batch, LakeObject
from daybook.ledger import decisions, extracts, landings, loads, locks
from daybook.ledger.coverage import coverage
from daybook.ledger.loads import LoadedBatch
from daybook.load import copying
from daybook.load.repeats import Repeats
from daybook.warehouse import access, raw

DOWNLOADS_AT_ONCE = 3
BULK_ROWS = 50_000


def load(site: Site, source: str | None = None) -> str:
    """Load every landed batch that raw lacks, whichever run landed it. Returns a summary.

    A source other than the run's own is passed over if it is in the middle of a landing.
    """
    with landings.at_rest(site, source) as resting, locks.locked(site, "load") as db, db.transaction():
        waiting: list[tuple[Table, list[str]]] = []
        for name in resting:
            first_day = extracts.take(db, name)
            if first_day or source in (name, None):
                waiting += _waiting(site.lake, db, site.sources[name], first_day)
            landings.forget_finished(db, name)
        if not waiting:
            return "nothing new in the lake"
        load_id = loads.next_load(db)
        rows = sum(load_objects(site, db, table, objects, load_id) for table, objects in waiting)
        count = sum(len(objects) for _, objects in waiting)
        return f"{rows:,} rows from {count:,} objects, as load {load_id}"


def _waiting(lake: Store, db: Connection, source: Source, first_day: date | None) -> Iterator[tuple[Table, list[str]]]:
    """Each table with objects that have changed since they were last loaded, and the paths of these."""

    def list_days(table: Table) -> dict[str, str]:
        prefix = paths.days_prefix(table)
        if not first_day or first_day == date.min:
            return lake.etags(prefix)
        # SeaweedFS would pass over the folder that `after` names.
        return lake.etags(prefix, after=f"{prefix}{first_day - ONE_DAY}")

    tables = list(source.tables.values())
    listings = list(map_ahead(list_days, tables, DOWNLOADS_AT_ONCE))
    repairs = lake.etags(f"{paths.REPAIRS}{source.name}/")
    known = loads.loaded_etags(db, list(chain(repairs, *listings)))

    # A new day waits until each table has landed it: half a day would publish rows without their children.
    tables_landed = Counter(paths.day_in(path) for listing in listings for path in listing)
    ready = {day for day, count in tables_landed.items() if day and count == len(tables)}
    ready |= coverage(db, source.name).loaded | landings.days_begun(db, source.name)

    for table, listing in zip(tables, listings, strict=True):
        etags = {path: etag for path, etag in listing.items() if paths.day_in(path) in ready}
        etags |= {path: etag for path, etag in repairs.items() if path.startswith(paths.repairs_prefix(table))}
        changed = sorted(path for path, etag in etags.items() if known.get(path) != etag)
        if changed:
            yield table, changed


def load_objects(
    site: Site,
    db: Connection,
    table: Table,
    objects: list[str],
    load_id: int,
    only: dict[str, set[datetime]] | None = None,
) -> int:
    """Append the batches of these objects that raw lacks, or those of them in `only`. Returns the number of rows."""
    raw.ensure(db, table, table.columns)
    is_first = raw.is_empty(db, table)
    # Building an index once is several times faster than growing it row by row.
    if is_first:
        raw.drop_indexes(db, table)
    rows = _append(site, db, table, objects, load_id, only)
    if is_first:
        raw.create_indexes(db, table)
    elif not rows:
        return 0
    raw.summarize_new_rows(db, table)
    if is_first or rows >= BULK_ROWS:
        db.execute(sql("analyze {raw} ({key}, _load_id, _decided_in)", raw=table.raw, key=names(table.key)))
    raw.flag_quarantined(db, table, decisions.quarantines(db, table), load_id)
    if is_first:
        raw.settle_first_load(db, table)
    else:
        raw.settle(db, table, load_id)
    # Last: a grant holds the table's catalog row, for which a vacuum would wait while the steps above wait for it.
    access.grant_raw(db, table)
    return rows


def _append(
    site: Site, db: Connection, table: Table, objects: list[str], load_id: int, only: dict[str, set[datetime]] | None
) -> int:
    loaded = loads.loaded_batches(db, objects)
    dead = landings.dead(db, table.source)
    taken: dict[tuple[str, datetime], Batch] = {}
    whole: dict[str, str] = {}

    def opened() -> Iterator[tuple[LakeObject, set[datetime]]]:
        for lake_object in map_ahead(lambda path: LakeObject(site.lake, path), objects, DOWNLOADS_AT_ONCE):
            path = lake_object.path
            batches = lake_object.by_time
            lacking = {at for at in batches if (path, at) not in loaded and at not in dead}
            times = lacking & only[path] if only else lacking
            taken.update({(path, at): batches[at] for at in times})
            # An object with a batch still to load must look changed to the next load.
            if times == lacking:
                whole[path] = lake_object.etag
            yield lake_object, times

    last_day = max(filter(None, map(paths.day_in, objects)), default=None)
    counts = copying.append(db, table, opened(), load_id, Repeats(table, site.settings.timezone, last_day))
    records = (
        LoadedBatch(
            path=path,
            observed_at=at,
            source=table.source,
            table_name=table.name,
            day=paths.day_in(path),
            load_id=load_id,
            lake_rows=counts[path, at],
            source_rows=batch.source_rows,
            source_sums=batch.source_sums,
            is_scheduled=batch.is_scheduled,
            files=batch.files,
            is_open=batch.is_open,
            unchanged_rows=batch.unchanged_rows,
        )
        for (path, at), batch in taken.items()
    )
    loads.record_batches(db, records)
    loads.record_etags(db, whole)
    if taken:
        loads.catch_up_clock(db, max(at for _, at in taken))
    return counts.total()

"""Load: from the lake to raw, in one transaction over all tables."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from psycopg.sql import SQL
from psycopg.types.json import Jsonb

from daybook import copying, decisions, ledger, raw
from daybook.errors import Blocked
from daybook.lake import paths
from daybook.lake.objects import Batch, LakeObject
from daybook.lake.store import Store
from daybook.postgres import Connection, joined, names, scalar, sql
from daybook.site import Site
from daybook.sources import Source, Table
from daybook.threads import map_ahead

DOWNLOADS_AT_ONCE = 3
BULK_ROWS = 50_000


def load(site: Site) -> str:
    """Load every landed batch that raw lacks, whichever run landed it. Returns a summary."""
    with ledger.locked(site, "load") as db, db.transaction():
        if ledger.is_lost(site, db):
            raise Blocked(
                f"The warehouse is empty, and {site.lake.url} has been published from before.\n"
                "Bring back what readers saw, and the decisions behind it:  daybook restore"
            )
        waiting = [each for source in site.sources.values() for each in _waiting(site.lake, db, source)]
        if not waiting:
            return "nothing new in the lake"
        load_id = ledger.next_load(db)
        rows = sum(load_objects(site.lake, db, table, found, load_id) for table, found in waiting)
        return f"{rows:,} rows from {sum(len(found) for _, found in waiting):,} objects, as load {load_id}"


def _waiting(lake: Store, db: Connection, source: Source) -> list[tuple[Table, list[str]]]:
    """The objects that have changed since they were last loaded, by table."""
    known = dict(db.execute("select path, etag from daybook.objects").fetchall())
    tables = list(source.tables.values())
    listings = list(map_ahead(lambda table: lake.etags(paths.days_prefix(table)), tables, DOWNLOADS_AT_ONCE))
    # A new day waits until each table has landed it: half a day would publish orders without their lines.
    landed = Counter(paths.day_in(path) for listing in listings for path in listing)
    ready = {day for day, count in landed.items() if day and count == len(tables)} | ledger.loaded_days(db, source.name)
    repairs = lake.etags(f"{paths.REPAIRS}{source.name}/")
    waiting = []
    for table, listing in zip(tables, listings, strict=True):
        found = [path for path, etag in listing.items() if known.get(path) != etag and paths.day_in(path) in ready]
        found += [
            path
            for path, etag in repairs.items()
            if known.get(path) != etag and path.startswith(paths.repairs_prefix(table))
        ]
        if found:
            waiting.append((table, sorted(found)))
    return waiting


def load_objects(
    lake: Store,
    db: Connection,
    table: Table,
    found: list[str],
    load_id: int,
    only: dict[str, set[datetime]] | None = None,
) -> int:
    """Append the batches of these objects that raw lacks, or those of them in `only`. Returns the number of rows."""
    raw.ensure(db, table, table.columns)
    loaded = set(db.execute("select path, observed_at from daybook.batches where path = any(%s)", [found]))
    new: dict[tuple[str, datetime], Batch] = {}
    whole: dict[str, str] = {}

    def opened() -> Iterator[tuple[LakeObject, set[datetime]]]:
        for lake_object in map_ahead(lambda path: LakeObject(lake, path), found, DOWNLOADS_AT_ONCE):
            path, batches = lake_object.path, lake_object.by_time
            lacking = {at for at in batches if (path, at) not in loaded}
            times = lacking & only[path] if only else lacking
            new.update({(path, at): batches[at] for at in times})
            # An object with a batch still to load must look changed to the next load.
            if times == lacking:
                whole[path] = lake_object.etag
            yield lake_object, times

    # Building an index once is several times faster than growing it row by row.
    is_first = scalar(db, sql("select not exists (select from {raw})", raw=table.raw))
    if is_first:
        db.execute(sql("drop index {indexes}", indexes=joined(map(SQL, raw.indexes(db, table)))))
    counts = copying.append(db, table, opened(), load_id)
    _record(db, table, new, counts, whole, load_id)
    if is_first:
        raw.create_indexes(db, table)
    for index, method in raw.indexes(db, table).items():
        if method == "brin":
            db.execute("select brin_summarize_new_values(%s::regclass)", [index])
    if is_first or counts.total() >= BULK_ROWS:
        db.execute(sql("analyze {raw} ({key}, _load_id, _day, _decided_in)", raw=table.raw, key=names(table.key)))
    decisions.apply_quarantines(db, table, load_id)
    # Last: a grant holds the table's catalog row, for which a vacuum would wait while the steps above wait for it.
    raw.protect(db, table)
    return counts.total()


def _record(
    db: Connection,
    table: Table,
    batches: dict[tuple[str, datetime], Batch],
    counts: copying.Counts,
    etags: dict[str, str],
    load_id: int,
) -> None:
    with db.cursor().copy("copy daybook.batches from stdin") as copy:
        for (path, at), batch in batches.items():
            where = [path, at, table.source, table.name, paths.day_in(path), load_id]
            totals = [counts[path, at], batch.source_rows, Jsonb(batch.source_sums)]
            copy.write_row([*where, *totals, batch.is_scheduled, batch.files])
    db.execute(
        "insert into daybook.objects select * from unnest(%s::text[], %s::text[])"
        " on conflict (path) do update set etag = excluded.etag",
        [list(etags), list(etags.values())],
    )

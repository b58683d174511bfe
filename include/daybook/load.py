"""Load: from the lake to raw, in one transaction over all tables."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
from pgpq import ArrowToPostgresBinaryEncoder
from psycopg.sql import SQL, Identifier
from psycopg.types.json import Jsonb

from daybook import decisions, ledger, raw
from daybook.errors import Blocked
from daybook.lake import arrow, paths
from daybook.lake.objects import Batch, LakeObject
from daybook.lake.store import Store
from daybook.postgres import Connection, definitions, joined, names, scalar, sql
from daybook.site import Site
from daybook.sources import Source, Table
from daybook.threads import map_ahead, read_ahead

DOWNLOADS_AT_ONCE = 3
BULK_ROWS = 50_000


def load(site: Site) -> str:
    """Load every landed batch that raw lacks, whichever run landed it. Returns a summary."""
    with ledger.locked(site, "load") as db, db.transaction():
        if not ledger.last_load(db) and site.lake.etags(paths.PUBLICATIONS):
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
    raw.protect(db, table)
    loaded = set(db.execute("select path, observed_at from daybook.batches where path = any(%s)", [found]))
    # Building an index once is several times faster than growing it row by row.
    is_first = scalar(db, sql("select not exists (select from {raw})", raw=table.raw))
    if is_first:
        db.execute(sql("drop index {indexes}", indexes=joined(map(SQL, raw.indexes(db, table)))))

    def new_batches(lake_object: LakeObject) -> dict[datetime, Batch]:
        path, batches = (
            lake_object.path,
            {datetime.fromisoformat(each.observed_at): each for each in lake_object.batches},
        )
        return {at: each for at, each in batches.items() if (at in only[path] if only else (path, at) not in loaded)}

    rows = 0
    opened = map_ahead(lambda path: LakeObject(lake, path), found, DOWNLOADS_AT_ONCE)
    for each in read_ahead(
        chunk for lake_object in opened for chunk in _encode(lake_object, list(new_batches(lake_object)), load_id)
    ):
        if isinstance(each, Chunk):
            _copy(db, table, each)
        else:
            lake_object, counts = each
            rows += counts.total()
            _record(db, table, lake_object, new_batches(lake_object), counts, load_id)

    if is_first:
        raw.create_indexes(db, table)
    for index, method in raw.indexes(db, table).items():
        if method == "brin":
            db.execute("select brin_summarize_new_values(%s::regclass)", [index])
    if is_first or rows >= BULK_ROWS:
        db.execute(sql("analyze {raw} ({key}, _load_id, _day, _decided_in)", raw=table.raw, key=names(table.key)))
    decisions.apply_quarantines(db, table, load_id)
    return rows


@dataclass
class Chunk:
    """Rows in Postgres's binary COPY format."""

    types: dict[str, str]
    sent_as: dict[str, str]
    data: list[bytes]


def _encode(
    lake_object: LakeObject, wanted: list[datetime], load_id: int
) -> Iterator[Chunk | tuple[LakeObject, Counter[datetime]]]:
    """The object's new rows in chunks, and last the object itself with the rows it gave for each batch."""
    types = lake_object.types
    sent_as = types | dict.fromkeys(lake_object.rows.as_text, "text")
    sent_as |= {arrow.DELETED: "boolean", arrow.OBSERVED_AT: "timestamptz", "_day": "date", "_load_id": "bigint"}
    counts: Counter[datetime] = Counter()
    with lake_object:
        for batch in lake_object.read():
            if len(wanted) < len(lake_object.batches):
                batch = batch.filter(pc.is_in(batch[arrow.OBSERVED_AT], pa.array(wanted, arrow.INSTANT)))
            counts.update(
                {each["values"]: each["counts"] for each in pc.value_counts(batch[arrow.OBSERVED_AT]).to_pylist()}
            )
            batch = batch.append_column("_day", arrow.constant(paths.day_in(lake_object.path), pa.date32(), len(batch)))
            batch = batch.append_column("_load_id", arrow.constant(load_id, pa.int64(), len(batch)))
            encoder = ArrowToPostgresBinaryEncoder(batch.schema)
            yield Chunk(types, sent_as, [encoder.write_header(), encoder.write_batch(batch), encoder.finish()])
    yield lake_object, counts


def _copy(db: Connection, table: Table, chunk: Chunk) -> None:
    # A binary COPY trusts its bytes, so it only goes straight into raw where the types are the very same.
    present = raw.ensure(db, table, chunk.types)
    is_direct = all(chunk.sent_as[column] == present[column] for column in chunk.types)
    target = table.raw if is_direct else Identifier("pg_temp", "incoming")
    if not is_direct:
        db.execute(sql("create temp table incoming ({columns})", columns=definitions(chunk.sent_as)))
    columns = names(chunk.sent_as)
    with db.cursor().copy(sql("copy {target} ({columns}) from stdin binary", target=target, columns=columns)) as copy:
        for data in chunk.data:
            copy.write(memoryview(data))
    if not is_direct:
        values = joined(sql("{name}::{type}", name=Identifier(name), type=SQL(present[name])) for name in chunk.sent_as)
        insert = "insert into {raw} ({columns}) select {values} from incoming; drop table incoming"
        db.execute(sql(insert, raw=table.raw, columns=columns, values=values))


def _record(
    db: Connection,
    table: Table,
    lake_object: LakeObject,
    batches: dict[datetime, Batch],
    counts: Counter[datetime],
    load_id: int,
) -> None:
    path = lake_object.path
    for at, batch in batches.items():
        where = [path, at, table.source, table.name, paths.day_in(path), load_id]
        db.execute(
            "insert into daybook.batches values (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)",
            [*where, counts[at], batch.source_rows, Jsonb(batch.source_sums), batch.is_scheduled, batch.files],
        )
    # An object with a batch still to load must look changed to the next load.
    db.execute(
        "insert into daybook.objects select %(path)s, %(etag)s"
        " where (select count(*) from daybook.batches where path = %(path)s) >= %(batches)s"
        " on conflict (path) do update set etag = excluded.etag",
        {"path": path, "etag": lake_object.etag, "batches": len(lake_object.batches)},
    )

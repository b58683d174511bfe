"""Writes a lost lake object again from the versions that the warehouse loaded from it."""

from contextlib import ExitStack

import pyarrow as pa
from psycopg.rows import tuple_row
from psycopg.sql import Identifier

from daybook.core.errors import NotYet
from daybook.core.postgres import Connection, cast, column_types, joined, names, sql
from daybook.core.s3 import Store
from daybook.core.sources import Source, Table
from daybook.extract.spool import Spool
from daybook.lake import arrow, objects
from daybook.ledger import loads
from daybook.ledger.loads import LoadedBatch
from daybook.operations.damage import Damage
from daybook.warehouse import raw

ROWS_AT_ONCE = 20_000


class _OnlyText(Exception):
    """The column that it names holds a value, such as NaN, for which Arrow's type has no room."""


def rewrite_object(lake: Store, db: Connection, source: Source, damage: Damage) -> None:
    loaded = [each for each in loads.batches_between(db, 0, loads.last_load(db)) if each.source == source.name]
    own = [each for each in loaded if each.path == damage.path]
    table = source.tables[own[0].table_name]
    if own[0].day:
        _write(lake, db, table, own, keeps_rows=damage.is_readable)
        return
    # Raw does not know which of one reading's objects a repair was in, so all of them are cut anew.
    skipped = 0
    for part in loaded:
        if (part.table_name, part.day, part.observed_at) == (table.name, None, own[0].observed_at):
            _write(lake, db, table, [part], keeps_rows=False, skipped=skipped)
            skipped += part.lake_rows


def _write(
    lake: Store, db: Connection, table: Table, wanted: list[LoadedBatch], keeps_rows: bool, skipped: int = 0
) -> None:
    path = wanted[0].path
    etag = lake.etags(path).get(path)
    with ExitStack() as opened:
        old = opened.enter_context(objects.LakeObject(lake, path)) if keeps_rows else None
        batches = list(old.batches) if old else []
        parts = [old.rows] if old else []
        for each in wanted:
            if not (old and each.observed_at in old.by_time):
                at = each.observed_at.isoformat()
                totals = each.source_rows, each.source_sums
                batches.append(
                    objects.Batch(at, *totals, each.is_scheduled, each.files, each.is_open, each.unchanged_rows)
                )
                parts.append(_read(db, table, each, skipped).rows(None))
        if not objects.write(lake, path, batches, parts, etag):
            raise NotYet(f"Another run wrote {lake.url}/{path} while it was being mended.")


def _read(db: Connection, table: Table, batch: LoadedBatch, skipped: int) -> Spool:
    types = {name: type_ for name, type_ in column_types(db, table.raw).items() if name not in raw.BOOKKEEPING}
    as_text: set[str] = set()
    while True:
        try:
            return _scan(db, table, batch, skipped, Spool(types, as_text))
        except _OnlyText as error:
            as_text.add(str(error))


def _scan(db: Connection, table: Table, batch: LoadedBatch, skipped: int, spool: Spool) -> Spool:
    query = sql(
        "select {columns} from {versions} as version where _day is not distinct from {day} and _observed_at = {at}"
        " order by {key} offset {skipped} limit {rows}",
        columns=joined(cast(Identifier(name), "text") for name in spool.schema.names),
        versions=table.versions,
        day=batch.day,
        at=batch.observed_at,
        key=names(table.key, "version"),
        skipped=skipped,
        rows=batch.lake_rows,
    )
    with db.transaction(), db.cursor("rewriting", row_factory=tuple_row) as cursor:
        cursor.execute(query)
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            columns = [_typed(*pair) for pair in zip(spool.schema, zip(*rows, strict=True), strict=True)]
            spool.add(None, arrow.conform(pa.record_batch(columns, spool.schema.names), spool.schema))
    return spool


def _typed(field: pa.Field, texts: tuple[str | None, ...]) -> pa.Array:
    try:
        return pa.array(texts, pa.string()).cast(field.type)
    except pa.ArrowInvalid:
        raise _OnlyText(field.name) from None

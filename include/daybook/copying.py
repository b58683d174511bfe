"""Appends the rows of lake objects to a raw table, by binary COPY."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc
from pgpq import ArrowToPostgresBinaryEncoder
from psycopg.sql import SQL, Identifier

from daybook import raw
from daybook.lake import arrow, paths
from daybook.lake.objects import LakeObject
from daybook.postgres import Connection, definitions, joined, names, sql
from daybook.sources import Table
from daybook.threads import read_ahead

COPY_BYTES = 4 << 20
HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"
ADDED = {arrow.DELETED: "boolean", arrow.OBSERVED_AT: "timestamptz", "_day": "date", "_load_id": "bigint"}

# Rows, by their object's path and their batch's time.
Counts = Counter[tuple[str, datetime]]


@dataclass
class Chunk:
    """Rows in Postgres's binary format. A column that holds a NaN or an infinity is sent as text."""

    types: dict[str, str]
    sent_as: dict[str, str]
    counts: Counts
    data: bytes

    @property
    def shape(self) -> object:
        """Equal for chunks that can share a COPY. The order of the columns matters."""
        return self.types, list(self.sent_as.items())


def append(
    db: Connection, table: Table, wanted: Iterable[tuple[LakeObject, Collection[datetime]]], load_id: int
) -> Counts:
    """Append these batches of these objects. Rows are encoded while Postgres takes those before them."""
    counts = Counts()
    chunks = (chunk for lake_object, times in wanted for chunk in _encode(lake_object, times, load_id))
    for alike in read_ahead(_gathered(chunks)):
        _copy(db, table, alike)
        for chunk in alike:
            counts.update(chunk.counts)
    return counts


def _gathered(chunks: Iterable[Chunk]) -> Iterator[list[Chunk]]:
    """What is worth one COPY. In a much longer one, Postgres would stop to write out its buffers."""
    held: list[Chunk] = []
    for chunk in chunks:
        if held and chunk.shape != held[0].shape:
            yield held
            held = []
        held.append(chunk)
        if sum(len(each.data) for each in held) >= COPY_BYTES:
            yield held
            held = []
    if held:
        yield held


def _encode(lake_object: LakeObject, times: Collection[datetime], load_id: int) -> Iterator[Chunk]:
    path, types = lake_object.path, lake_object.types
    sent_as = types | dict.fromkeys(lake_object.rows.as_text, "text") | ADDED
    with lake_object:
        for rows in lake_object.read():
            if len(times) < len(lake_object.batches):
                rows = rows.filter(pc.is_in(rows[arrow.OBSERVED_AT], pa.array(list(times), arrow.INSTANT)))
            found = pc.value_counts(rows[arrow.OBSERVED_AT]).to_pylist()
            rows = rows.append_column("_day", arrow.constant(paths.day_in(path), pa.date32(), len(rows)))
            rows = rows.append_column("_load_id", arrow.constant(load_id, pa.int64(), len(rows)))
            counts = Counts({(path, each["values"]): each["counts"] for each in found})
            yield Chunk(types, sent_as, counts, _as_binary(rows))


def _as_binary(rows: pa.RecordBatch) -> bytes:
    """Without the header and the trailer, which many chunks share."""
    encoder = ArrowToPostgresBinaryEncoder(rows.schema)
    encoder.write_header()
    return bytes(encoder.write_batch(rows) + encoder.finish().removesuffix(TRAILER))


def _copy(db: Connection, table: Table, chunks: list[Chunk]) -> None:
    types, sent_as = chunks[0].types, chunks[0].sent_as
    # A binary COPY trusts its bytes, so it only goes straight into raw where the types are the very same.
    present, columns = raw.ensure(db, table, types), names(sent_as)
    is_direct = all(sent_as[column] == present[column] for column in types)
    target = table.raw if is_direct else Identifier("pg_temp", "incoming")
    if not is_direct:
        db.execute(sql("create temp table incoming ({columns})", columns=definitions(sent_as)))
    with db.cursor().copy(sql("copy {target} ({columns}) from stdin binary", target=target, columns=columns)) as copy:
        copy.write(HEADER)
        for chunk in chunks:
            copy.write(memoryview(chunk.data))
        copy.write(TRAILER)
    if not is_direct:
        values = joined(sql("{name}::{type}", name=Identifier(name), type=SQL(present[name])) for name in sent_as)
        insert = "insert into {raw} ({columns}) select {values} from incoming; drop table incoming"
        db.execute(sql(insert, raw=table.raw, columns=columns, values=values))

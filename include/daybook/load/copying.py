"""Appends the rows of lake objects to a raw table, by binary COPY."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import chain, groupby

import pyarrow as pa
import pyarrow.compute as pc
from psycopg import Copy
from psycopg.sql import Composable, Identifier

from daybook.core import pgtypes
from daybook.core.postgres import Connection, cast, definitions, joined, names, sql
from daybook.core.sources import Table
from daybook.core.threads import read_ahead
from daybook.lake import arrow, paths
from daybook.lake.objects import LakeObject
from daybook.load import binary
from daybook.load.repeats import Repeats
from daybook.warehouse import raw, raw_columns

COPY_BYTES = 4 << 20
ADDED = {arrow.DELETED: "boolean", arrow.OBSERVED_AT: "timestamptz", "_day": "date", "_load_id": "bigint"}

# Rows, by their object's path and their batch's time.
Counts = Counter[tuple[str, datetime]]


@dataclass
class Shape:
    """Columns in order, with their Postgres types. One that holds a NaN or an infinity is sent as text."""

    types: list[tuple[str, str]]
    as_text: set[str]
    # These are not sent. Raw still has them, for the models that select them.
    left_out: dict[str, str]
    # The raw table, or its versions.
    target: Identifier


@dataclass
class Chunk:
    """Rows in Postgres's binary format."""

    shape: Shape
    counts: Counts
    data: memoryview


def append(
    db: Connection,
    table: Table,
    wanted: Iterable[tuple[LakeObject, Collection[datetime]]],
    load_id: int,
    repeats: Repeats,
) -> Counts:
    """Append these batches of these objects."""
    counts = Counts()
    sent = 0

    def shape_and_turn(chunk: Chunk) -> tuple[Shape, int]:
        """Equal for chunks that share a COPY. In a much longer one, Postgres would stop to write out its buffers."""
        nonlocal sent
        sent += len(chunk.data)
        return chunk.shape, sent // COPY_BYTES

    chunks = (chunk for each, times in wanted for chunk in _encode(each, table, times, load_id, repeats))
    # Chunks are encoded while Postgres is taking earlier ones.
    for (shape, _), alike in groupby(read_ahead(_by_target(chunks)), shape_and_turn):
        with _copying(db, table, shape) as copy:
            for chunk in alike:
                copy.write(chunk.data)
                counts.update(chunk.counts)
    return counts


def _by_target(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Small chunks for the same table come together, so that they can share a COPY."""
    held: dict[str, list[Chunk]] = defaultdict(list)
    for chunk in chunks:
        target = chunk.shape.target.as_string()
        held[target].append(chunk)
        if sum(len(each.data) for each in held[target]) >= COPY_BYTES:
            yield from held.pop(target)
    yield from chain(*held.values())


def _encode(
    lake_object: LakeObject, table: Table, times: Collection[datetime], load_id: int, repeats: Repeats
) -> Iterator[Chunk]:
    path = lake_object.path
    day = paths.day_in(path)
    types = {column: type_ for column, type_ in lake_object.types.items() if column not in table.left_out}
    left_out = {column: type_ for column, type_ in lake_object.types.items() if column in table.left_out}
    shape = Shape(list(types.items()), lake_object.rows.as_text & types.keys(), left_out, table.raw)
    with lake_object:
        for rows in lake_object.read([*types, arrow.DELETED, arrow.OBSERVED_AT]):
            if len(times) < len(lake_object.batches):
                rows = rows.filter(pc.is_in(rows[arrow.OBSERVED_AT], pa.array(list(times), arrow.INSTANT)))
            rows = rows.append_column("_day", arrow.constant(day, pa.date32(), len(rows)))
            rows = rows.append_column("_load_id", arrow.constant(load_id, pa.int64(), len(rows)))
            is_repeated = repeats.among(rows, day)
            if is_repeated.true_count:
                yield _chunk(path, replace(shape, target=table.versions), rows.filter(is_repeated))
                rows = rows.filter(pc.invert(is_repeated))
            yield _chunk(path, shape, rows)


def _chunk(path: str, shape: Shape, rows: pa.RecordBatch) -> Chunk:
    found = pc.value_counts(rows[arrow.OBSERVED_AT]).to_pylist()
    return Chunk(shape, Counts({(path, each["values"]): each["counts"] for each in found}), binary.encode(rows))


def _as_in_raw(db: Connection, table: Table, column: str, in_lake: str | None, in_raw: str) -> Composable:
    if in_lake in (None, in_raw) or pgtypes.holds(in_raw, in_lake or ""):
        return cast(Identifier(column), in_raw)
    return raw_columns.converted(db, table, column, "text", in_raw)


@contextmanager
def _copying(db: Connection, table: Table, shape: Shape) -> Iterator[Copy]:
    types = dict(shape.types)
    sent_as = types | dict.fromkeys(shape.as_text, "text") | ADDED
    # A binary COPY trusts its bytes, so it only goes straight into raw where the types are the very same.
    present = raw.ensure(db, table, types | shape.left_out)
    columns = names(sent_as)
    is_direct = all(sent_as[column] == present[column] for column in types)
    target = shape.target if is_direct else Identifier("pg_temp", "incoming")
    if not is_direct:
        db.execute(sql("create temp table incoming ({columns})", columns=definitions(sent_as)))
    with db.cursor().copy(sql("copy {target} ({columns}) from stdin binary", target=target, columns=columns)) as copy:
        copy.write(binary.HEADER)
        yield copy
        copy.write(binary.TRAILER)
    if not is_direct:
        values = joined(_as_in_raw(db, table, name, types.get(name), present[name]) for name in sent_as)
        insert = "insert into {target} ({columns}) select {values} from incoming; drop table incoming"
        db.execute(sql(insert, target=shape.target, columns=columns, values=values))

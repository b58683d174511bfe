"""How Postgres values are held in Arrow: as an exact native type, or else as Postgres's own text."""

import json
from collections.abc import Iterable, Iterator
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core import pgtypes
from daybook.core.sources import Table

OBSERVED_AT = "_observed_at"
DELETED = "_deleted"
INSTANT = pa.timestamp("us", "UTC")
CHUNK_BYTES = 8 << 20

NATIVE = {
    "bigint": pa.int64(),
    "integer": pa.int32(),
    "smallint": pa.int16(),
    "boolean": pa.bool_(),
    "real": pa.float32(),
    "double precision": pa.float64(),
    "text": pa.string(),
    "date": pa.date32(),
    pgtypes.TIMESTAMP: pa.timestamp("us"),
    pgtypes.TIMESTAMPTZ: INSTANT,
}


def native_type(postgres_type: str) -> pa.DataType | None:
    digits = pgtypes.precision_and_scale(postgres_type)
    if digits and pgtypes.is_plain(postgres_type):
        return pa.decimal128(*digits)
    return NATIVE.get(postgres_type)


def schema_of(types: dict[str, str], as_text: Iterable[str] = ()) -> pa.Schema:
    """`as_text` names the columns that hold a NaN or an infinity, for which Arrow's type has no room."""
    native = {column: native_type(type_) for column, type_ in types.items()} | dict.fromkeys(as_text)
    fields = [(column, type_ or pa.string()) for column, type_ in native.items()]
    return pa.schema([*fields, (DELETED, pa.bool_()), (OBSERVED_AT, INSTANT)])


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Cast to `schema`, with nulls for a column that the batch predates. A cast that would lose digits raises."""
    if batch.schema == schema:
        return batch
    present = set(batch.schema.names)
    columns = [
        batch[field.name].cast(field.type) if field.name in present else pa.nulls(len(batch), field.type)
        for field in schema
    ]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def constant(value: object, type_: pa.DataType, rows: int) -> pa.Array:
    return pa.repeat(pa.scalar(value, type_), rows)


def without_personal(batch: pa.RecordBatch, table: Table, keys: list[str]) -> pa.RecordBatch:
    """Blank the personal columns of the rows with these keys, which are JSON."""
    for key in keys:
        is_theirs = _has_key(batch, key)
        for place, field in enumerate(batch.schema):
            if table.is_erasable(field.name) and field.name not in (DELETED, OBSERVED_AT):
                batch = batch.set_column(place, field, pc.if_else(is_theirs, None, batch[place]))
    return batch


def _has_key(batch: pa.RecordBatch, key: str) -> pa.Array:
    matches = []
    for column, value in json.loads(key, parse_float=str).items():
        wanted = pa.scalar(str(value)).cast(batch[column].type)
        matches.append(pc.equal(batch[column], wanted))
    return reduce(pc.and_, matches)


def keys_as_rows(keys: list[str], columns: list[str], schema: pa.Schema) -> pa.Table:
    """Keys, which are JSON, in the schema's types."""
    parsed = [json.loads(key, parse_float=str, parse_int=str) for key in keys]
    texts = {name: pa.array([str(key[name]) for key in parsed], pa.string()) for name in columns}
    return pa.table({name: values.cast(schema.field(name).type) for name, values in texts.items()})


def chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Gather small batches into tables that are worth a row group."""
    held: list[pa.RecordBatch] = []
    size = 0
    for batch in filter(len, batches):
        held.append(batch)
        size += batch.nbytes
        if size >= CHUNK_BYTES:
            yield pa.Table.from_batches(held)
            held = []
            size = 0
    if held:
        yield pa.Table.from_batches(held)

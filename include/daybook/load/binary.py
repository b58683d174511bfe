"""Arrow rows in the binary format of Postgres's COPY, a whole column at a time.

A row is the number of its fields, and then each field's length and bytes. A null has the length -1, and no bytes.
"""

from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

HEADER = b"PGCOPY\n\xff\r\n\0" + bytes(8)
TRAILER = b"\xff\xff"
NULL = -1
# Postgres counts time from the year 2000, and Arrow from 1970.
EPOCH_DAYS = 10_957
EPOCH_MICROSECONDS = EPOCH_DAYS * 86_400_000_000
# Each digit of a numeric stands for four decimal ones.
DIGIT_PLACES = 4
DIGIT_BASE = 10**DIGIT_PLACES
NEGATIVE = 0x4000
LIMB_BITS = 32


def encode(rows: pa.RecordBatch) -> memoryview:
    """Without the header and the trailer, which many batches may share."""
    if not len(rows):
        return memoryview(b"")
    pieces = [
        np.full(len(rows), rows.num_columns, ">i2"),
        *(each for column in rows.columns for each in _field(column)),
    ]
    parts = []
    # Numpy puts pieces of a fixed size side by side faster than Arrow joins them.
    for is_fixed, alike in groupby(pieces, lambda piece: isinstance(piece, np.ndarray)):
        neighbours = list(alike)
        parts += [_packed(neighbours)] if is_fixed else neighbours
    lines = pc.binary_join_element_wise(*parts, b"", null_handling="replace", null_replacement="")
    offsets = np.frombuffer(lines.buffers()[1], np.int32, len(lines) + 1)
    return memoryview(lines.buffers()[2])[offsets[0] : offsets[-1]]


def _field(column: pa.Array) -> tuple[np.ndarray, np.ndarray | pa.Array]:
    """Its lengths, and its values."""
    if pa.types.is_string(column.type):
        return pc.binary_length(column).fill_null(NULL).to_numpy().astype(">i4"), column.cast(pa.binary())
    values = _numerics(column) if pa.types.is_decimal(column.type) else _numbers(column)
    lengths = np.full(len(column), values.itemsize, ">i4")
    if not column.null_count:
        return lengths, values
    is_null = column.is_null().to_numpy(zero_copy_only=False)
    lengths[is_null] = NULL
    return lengths, _packed([values], validity=pa.py_buffer(np.packbits(~is_null, bitorder="little")))


def _packed(pieces: list[np.ndarray], validity: pa.Buffer | None = None) -> pa.Array:
    """For each row, the bytes of these pieces."""
    rows = np.rec.fromarrays([piece.view(f"V{piece.itemsize}") for piece in pieces])
    offsets = np.arange(len(rows) + 1, dtype=np.int32) * rows.itemsize
    return pa.Array.from_buffers(pa.binary(), len(rows), [validity, pa.py_buffer(offsets), pa.py_buffer(rows)])


def _numbers(column: pa.Array) -> np.ndarray:
    epoch = 0
    if pa.types.is_timestamp(column.type):
        column = column.view(pa.int64())
        epoch = EPOCH_MICROSECONDS
    elif pa.types.is_date(column.type):
        column = column.view(pa.int32())
        epoch = EPOCH_DAYS
    elif pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    values = column.fill_null(0).to_numpy() - epoch
    return values.astype(values.dtype.newbyteorder(">"))


def _numerics(column: pa.Array) -> np.ndarray:
    """Each has as many digits as the type may need. Postgres drops the zeros at both ends."""
    precision = column.type.precision
    scale = column.type.scale
    after_point = -(-scale // DIGIT_PLACES)
    before_point = -(-(precision - scale) // DIGIT_PLACES)
    count = before_point + after_point
    layout = [("count", ">i2"), ("weight", ">i2"), ("sign", ">i2"), ("scale", ">i2"), ("digits", ">i2", (count,))]
    numerics = np.zeros(len(column), layout)
    numerics["count"] = count
    numerics["weight"] = before_point - 1
    numerics["sign"] = pc.sign(column).fill_null(0).to_numpy().clip(max=0) * -NEGATIVE
    numerics["scale"] = scale

    limbs = _limbs(pc.abs(column))
    # Where the scale is no multiple of four, the last digit is filled up with zeros.
    filling = 10 ** (after_point * DIGIT_PLACES - scale)
    for place in reversed(range(count)):
        numerics["digits"][:, place] = _divide(limbs, DIGIT_BASE // filling) * filling
        filling = 1
    return numerics


def _limbs(decimals: pa.Array) -> list[np.ndarray]:
    """The 128 bits of each value in parts of 32, highest first, less the parts that are zero in all."""
    parts = np.frombuffer(decimals.buffers()[1], "<u4").reshape(-1, 4)[decimals.offset :][: len(decimals)]
    limbs = [parts[:, place].astype(np.int64) for place in reversed(range(4))]
    while len(limbs) > 1 and not limbs[0].any():
        del limbs[0]
    return limbs


def _divide(limbs: list[np.ndarray], divisor: int) -> np.ndarray:
    """Long division, in place. Returns the remainders."""
    remainders = np.zeros_like(limbs[0])
    for limb in limbs:
        limb += remainders << LIMB_BITS
        quotients = limb // divisor
        remainders = limb - quotients * divisor
        limb[:] = quotients
    return remainders

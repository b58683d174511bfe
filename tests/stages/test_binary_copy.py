"""Each value that the lake holds natively arrives in Postgres as it was."""

from datetime import UTC
from decimal import Decimal

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from daybook.lake import arrow
from daybook.load import binary


def decimals(precision, scale):
    most = 10**precision - 1
    return st.integers(-most, most).map(lambda units: Decimal(f"{units}e-{scale}"))


VALUES = {
    "bigint": st.integers(-(2**63), 2**63 - 1),
    "integer": st.integers(-(2**31), 2**31 - 1),
    "smallint": st.integers(-(2**15), 2**15 - 1),
    "boolean": st.booleans(),
    "real": st.sampled_from([0.5, -1.25, float("inf")]),
    "double precision": st.floats(allow_nan=False),
    "text": st.text(st.characters(exclude_characters="\0", codec="utf-8")),
    "date": st.dates(),
    "timestamp without time zone": st.datetimes(),
    "timestamp with time zone": st.datetimes(timezones=st.just(UTC)),
    **{
        f"numeric({precision},{scale})": decimals(precision, scale)
        for precision, scale in [(1, 0), (1, 1), (9, 2), (18, 4), (20, 0), (19, 7), (38, 0), (38, 9), (38, 38)]
    },
}
ROWS = st.lists(st.tuples(*(st.none() | values for values in VALUES.values())), max_size=8)


def test_rows_of_each_type_come_back_the_same(storage):
    schema = pa.schema((type_, arrow.native_type(type_)) for type_ in VALUES)
    columns = ", ".join(f'"{type_}" {type_}' for type_ in VALUES)

    @settings(derandomize=True, deadline=None, max_examples=60)
    @given(ROWS, st.integers(0, 2))
    def round_trip(rows, skipped):
        batch = pa.RecordBatch.from_pylist([dict(zip(VALUES, row, strict=True)) for row in rows], schema)
        db.execute("truncate copied")
        with db.cursor().copy("copy copied from stdin binary") as copy:
            copy.write(binary.HEADER + binary.encode(batch[skipped:]) + binary.TRAILER)
        assert db.execute("select * from copied").fetchall() == rows[skipped:]

    with storage.superuser() as db:
        db.execute(f"create temp table copied ({columns})")
        round_trip()

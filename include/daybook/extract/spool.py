"""Rows parked on disk by day, so that one scan of any size can be split into daily objects."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from decimal import MAX_PREC, Context, Decimal
from tempfile import TemporaryFile

import pyarrow as pa

from daybook.lake import arrow
from daybook.lake.objects import Rows

EXACT = Context(prec=MAX_PREC, traps=[])


@dataclass
class Totals:
    """What the source itself counts and sums."""

    rows: int = 0
    sums: dict[str, Decimal] = field(default_factory=dict)

    def add(self, other: "Totals") -> None:
        self.rows += other.rows
        for column, value in other.sums.items():
            self.sums[column] = EXACT.add(self.sums.get(column, 0), value)


class Spool:
    """One reading of one table. Rows read by key are filed under the day None."""

    def __init__(self, types: dict[str, str], as_text: set[str]) -> None:
        self.types = types
        self.as_text = as_text
        self.schema = arrow.schema_of(types, as_text)
        self.totals: dict[date | None, Totals] = defaultdict(Totals)
        self._file = TemporaryFile()  # noqa: SIM115 - closed with the spool
        self._places: dict[date | None, list[tuple[int, int]]] = defaultdict(list)

    def __del__(self) -> None:
        self._file.close()

    def add(self, day: date | None, batch: pa.RecordBatch) -> None:
        data = batch.serialize()
        self._places[day].append((self._file.tell(), data.size))
        self._file.write(data)
        self._file.flush()

    def rows(self, day: date | None) -> Rows:
        def read() -> Iterator[pa.RecordBatch]:
            for offset, size in self._places[day]:
                yield pa.ipc.read_record_batch(pa.py_buffer(os.pread(self._file.fileno(), size, offset)), self.schema)

        return Rows(self.types, self.as_text, read)

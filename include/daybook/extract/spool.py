"""Rows parked on disk by day, so that one scan of any size can be split into daily objects."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import date
from tempfile import TemporaryFile

import pyarrow as pa

from daybook.core.totals import Totals
from daybook.lake import arrow
from daybook.lake.objects import Rows


class Spool:
    """One reading of one table. Rows read by key are filed under the day None."""

    def __init__(self, types: dict[str, str], as_text: Iterable[str] = ()) -> None:
        self.types = types
        self.as_text = set(as_text)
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
                data = os.pread(self._file.fileno(), size, offset)
                yield pa.ipc.read_record_batch(pa.py_buffer(data), self.schema)

        return Rows(self.types, self.as_text, read)

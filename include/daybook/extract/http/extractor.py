"""Reads an API a day at a time."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.days import Days
from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, definitions, names, scalar, scalars, sql
from daybook.core.site import Site
from daybook.core.sources import ApiTable, HttpSource
from daybook.extract import declared
from daybook.extract.http.client import Client
from daybook.extract.http.paging import CHECK, Paging
from daybook.extract.http.repeats import Repeats
from daybook.extract.landing import Landing
from daybook.extract.protocol import Keys, Request
from daybook.extract.spool import Spool
from daybook.extract.text.columns import to_types
from daybook.extract.text.records import from_records
from daybook.extract.text.texts import BadInput
from daybook.lake import arrow
from daybook.warehouse import schemas

RECORDS_AT_ONCE = 20_000


@dataclass(frozen=True)
class HttpExtractor:
    """The Extractor of a JSON API."""

    site: Site
    source: HttpSource

    def stale_days(self, db: Connection, published: Collection[date]) -> set[date]:
        return declared.blocked_days(db, self.source)

    def has_more_to_read(self, db: Connection) -> bool:
        return False

    def land(self, request: Request) -> str:
        """Every page is read before anything is written, so an error on a later one lands nothing."""
        client = Client(self.site, self.source)
        read = []
        notes: list[str] = []
        for table in self.source.tables.values():
            spool = Spool(table.columns)
            for day in request.days_of(table.name):
                observed_at = declared.observe(self.site)
                paging = Paging(client, table, day, self.site.settings.timezone)
                count = 0
                for rows in self._read_day(paging, notes):
                    count += len(rows)
                    declared.add_rows(spool, table, day, rows, observed_at, request.erased.get(table.name, []))
                landing = Landing(self.site, table, observed_at, request.is_scheduled)
                may_delete = table.deletes and bool(count or request.is_again)
                if table.deletes and not may_delete:
                    notes += self._emptied(paging, day)
                read.append((landing, day, spool, partial(self._gone, table, day, observed_at) if may_delete else None))
            notes += declared.empty_columns(table, spool)
        landed = sum(landing.days([day], spool, gone) for landing, day, spool, gone in read)
        return "\n".join([f"{landed:,} rows", *notes])

    def reconcile(self, loaded: set[date], erased: Keys) -> str:
        latest = sorted(loaded)[-self.source.look_back_days :]
        return self.land(Request(latest, erased=erased))

    def examine(self) -> None:
        return None

    def lineage_name(self, table: str) -> tuple[str, str]:
        return "http", f"{self.source.name}.{table}"

    def _read_day(self, paging: Paging, notes: list[str]) -> Iterator[pa.Table]:
        """Its rows wait on disk until all of its keys are known."""
        table = paging.table
        waiting = Spool(table.columns)
        count = 0
        try:
            with closing(Repeats()) as repeats:
                for rows, pages in self._typed_parts(paging):
                    texts = [rows[name].cast(pa.string()) for name in table.key]
                    repeats.add(pc.binary_join_element_wise(*texts, ",").to_pylist(), pages)
                    count += len(rows)
                    for batch in rows.to_batches():
                        waiting.add(None, arrow.conform(batch, waiting.schema))
                self._require_unique(paging, repeats.within_a_page())
                superseded = repeats.superseded()
            if paging.total and paging.total > count - len(superseded):
                problem = (
                    f"it says that it has {paging.total:,} records, and its pages gave {count - len(superseded):,}"
                )
                raise BadInput(None, f"{problem}. {CHECK}; or if that number is no count, set `total: none`")
        except BadInput as error:
            raise Blocked(error.within(paging.asked, "record", table.personal)) from None

        if superseded:
            notes.append(f"{paging.asked}: {len(superseded):,} records came again on a later page, which counts.")
        first = 0
        for batch in waiting.rows(None).read():
            is_superseded = pc.is_in(pa.arange(first, first + len(batch)), pa.array(superseded, pa.int64()))
            first += len(batch)
            yield pa.Table.from_batches([batch.filter(pc.invert(is_superseded))]).select(list(table.columns))

    def _typed_parts(self, paging: Paging) -> Iterator[tuple[pa.Table, list[int]]]:
        """Some pages at a time, with the page of each row."""
        table = paging.table
        types = declared.arrow_types(table)
        zone = self.source.timezone or self.site.settings.timezone
        done = 0
        for records, pages in _gathered(paging.pages()):
            numbers = list(range(done + 1, done + len(records) + 1))
            done += len(records)
            yield to_types(from_records(records, types, numbers), types, table.key, zone, table.spelling), pages

    def _require_unique(self, paging: Paging, repeated: str | None) -> None:
        if repeated is not None:
            key = "one key" if paging.table.has_personal_key else f"the key {repeated}"
            raise Blocked(
                f"{paging.asked} has more than one record with {key}. Nothing of it was read."
                f" List a unique `key` in {self.source.file}."
            )

    def _emptied(self, paging: Paging, day: date) -> list[str]:
        """An API that fails often answers with no records. So those of a whole day are deleted only when asked."""
        with self.site.warehouse() as db:
            query = sql("select count(*) from {raw} where _day = {day}", raw=paging.table.raw, day=day)
            earlier = scalar(db, query) if schemas.exists(db, paging.table.raw) else 0
        remedy = f"If they are really gone:  {Days(day, day).command(self.source.name)} --reextract"
        return [f"{paging.asked} has no records, and had {earlier:,}. None was deleted. {remedy}"] if earlier else []

    def _gone(self, table: ApiTable, day: date, observed_at: datetime, keys: list[str]) -> Spool:
        """Of the records that this day no longer has, those that no other day has brought since."""
        query = sql(
            "select to_jsonb(named.*)::text from json_to_recordset({keys}) as named({types})"
            " join {raw} using ({key}) where _day = {day}",
            keys=f"[{','.join(keys)}]",
            types=definitions(table.key_types),
            raw=table.raw,
            key=names(table.key),
            day=day,
        )
        with self.site.warehouse() as db:
            return declared.tombstones(table, observed_at, scalars(db, query))


def _gathered(pages: Iterator[list[Any]]) -> Iterator[tuple[list[Any], list[int]]]:
    records: list[Any] = []
    numbers: list[int] = []
    for number, page in enumerate(pages):
        records += page
        numbers += [number] * len(page)
        if len(records) >= RECORDS_AT_ONCE:
            yield records, numbers
            records, numbers = [], []
    if records:
        yield records, numbers

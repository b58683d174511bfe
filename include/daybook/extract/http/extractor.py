"""Reads an API a day at a time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pyarrow as pa

from daybook.core.errors import Blocked
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import ApiTable, HttpSource
from daybook.extract import declared
from daybook.extract.http.client import Client
from daybook.extract.landing import Landing
from daybook.extract.protocol import Keys, Request
from daybook.extract.spool import Spool
from daybook.extract.text.columns import to_types
from daybook.extract.text.records import from_records
from daybook.extract.text.texts import BadInput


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
        for table in self.source.tables.values():
            spool = Spool(table.columns)
            for day in request.days_of(table.name):
                observed_at = declared.observe(self.site)
                rows = self._read_day(client, table, day)
                declared.add_rows(spool, table, day, rows, observed_at, request.erased.get(table.name, []))
                read.append((Landing(self.site.lake, table, observed_at, request.is_scheduled), day, spool))
        landed = sum(landing.days([day], spool) for landing, day, spool in read)
        return f"{landed:,} rows"

    def reconcile(self, loaded: set[date], erased: Keys) -> str:
        latest = sorted(loaded)[-self.source.look_back_days :]
        return self.land(Request(latest, erased=erased))

    def examine(self) -> None:
        return None

    def lineage_name(self, table: str) -> tuple[str, str]:
        return "http", f"{self.source.name}.{table}"

    def _read_day(self, client: Client, table: ApiTable, day: date) -> pa.Table:
        zone = self.source.timezone or self.site.settings.timezone
        try:
            pages = client.pages(table, day)
            texts = from_records([record for page in pages for record in page], list(table.columns))
            rows = to_types(texts, declared.arrow_types(table), table.key, zone, table.spelling)
        except BadInput as error:
            raise Blocked(error.within(client.describe(table, day), "record", table.personal)) from None
        last = declared.last_of_each_key(rows, table)
        if len(last) < len(rows) and (key := _repeated_key(table, rows, list(map(len, pages)))):
            raise Blocked(
                f"{client.describe(table, day)} has more than one record with {key}. Nothing of it was read."
                f" If one changed meanwhile, run again. If not, list a unique `key` in {self.source.file}."
            )
        return rows.take(last)


def _repeated_key(table: ApiTable, rows: pa.Table, page_sizes: list[int]) -> str | None:
    """Pages shift as records are added, so the very same record may come again on a later one."""
    pages = (number for number, size in enumerate(page_sizes) for _ in range(size))
    seen: dict[tuple[object, ...], tuple[int, str]] = {}
    for page, row in zip(pages, rows.to_pylist(), strict=True):
        key = tuple(row[name] for name in table.key)
        if key in seen and (seen[key][0] == page or seen[key][1] != repr(row)):
            return "one key" if table.has_personal_key else f"the key {','.join(map(str, key))}"
        seen[key] = (page, repr(row))
    return None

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
            for day in request.days:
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
            texts = from_records(client.records(table, day), list(table.columns))
            rows = to_types(texts, declared.arrow_types(table), table.key, zone, table.spelling)
        except BadInput as error:
            raise Blocked(error.within(client.describe(table, day), "record")) from None
        # Pages shift as rows are added, so a record can come twice.
        return rows.take(declared.last_of_each_key(rows, table))

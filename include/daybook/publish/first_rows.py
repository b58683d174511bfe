"""Fills a published table that is empty and has no copy in the lake. Nothing has to be compared for that."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryFile

import pyarrow as pa
from psycopg.sql import Composed

from daybook.core.postgres import Connection, column_types, conninfo, names, options, sql
from daybook.core.site import Site
from daybook.lake.copies import SCHEMA
from daybook.ledger.builds import Model
from daybook.publish import tables
from daybook.publish.copies import Images
from daybook.publish.tables import Change
from daybook.warehouse import arrow_rows, schemas

# From here on, a second connection is worth its cost.
MANY_ROWS = 20_000


def fill(site: Site, db: Connection, model: Model) -> Change:
    """A large table's rows are meanwhile read for the lake, from the model, which nothing changes under the lock."""
    parts = {"columns": names(column_types(db, model.published)), "candidate": model.relation}
    # A view, which may give each reader other rows, has no such estimate.
    estimate = schemas.estimated_rows(db, model.relation)
    images = sql("select row({columns})::text as image, 1::bigint as copies from {candidate}", **parts)
    login = conninfo(site.url_of("warehouse"), options(db))
    with ThreadPoolExecutor(1) as beside:
        reading = beside.submit(_park, login, images) if estimate >= MANY_ROWS else None
        db.execute(sql("insert into {target} select {columns} from {candidate}", target=model.published, **parts))
        db.execute(sql("analyze {target}", target=model.published))
        added = tables.rows_by_day(db, model)
    if not added:
        return Change()
    days = {day for day in added if day}
    return Change("anything", sum(added.values()), days, images=reading.result() if reading else None)


def _park(login: str, query: Composed) -> Images:
    """On disk, until they are asked for."""
    file = TemporaryFile()  # noqa: SIM115 - closed once it has been read
    with arrow_rows.reader(login) as db, pa.ipc.new_stream(file, SCHEMA) as stream:
        for batch in arrow_rows.read(db, query):
            stream.write_batch(batch.cast(SCHEMA))

    def read() -> Iterator[pa.RecordBatch]:
        with file:
            file.seek(0)
            yield from pa.ipc.open_stream(file)

    return read()

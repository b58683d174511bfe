"""What HTTP and file sources share: rows arrive as text, and take the types that the source file declares."""

from datetime import date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from daybook import ledger
from daybook.extract.spool import Spool, Totals
from daybook.lake import arrow
from daybook.site import Site
from daybook.sources import Table


def arrow_types(table: Table) -> dict[str, pa.DataType]:
    return {column: arrow.native_type(type_) for column, type_ in table.columns.items()}


def observe(site: Site) -> datetime:
    with site.warehouse() as db, ledger.observation(db) as observed_at:
        return observed_at


def add_rows(
    spool: Spool,
    table: Table,
    day: date | None,
    rows: pa.Table,
    observed_at: datetime,
    erased: list[str],
    is_deleted: bool = False,
) -> None:
    rows = rows.append_column(arrow.DELETED, arrow.constant(is_deleted, pa.bool_(), len(rows)))
    rows = rows.append_column(arrow.OBSERVED_AT, arrow.constant(observed_at, arrow.INSTANT, len(rows)))
    for batch in rows.to_batches(100_000):
        batch = arrow.without_personal(arrow.conform(batch, spool.schema), table, erased)
        spool.add(day, batch)
        spool.totals[day].add(
            Totals(len(batch), {name: pc.sum(batch[name], min_count=0).as_py() for name in table.money})
        )


def last_of_each_key(rows: pa.Table, table: Table) -> pa.Array:
    """The position of the last row with each key, in order."""
    numbered = rows.select(table.key).append_column("_row", pa.arange(0, len(rows)))
    return numbered.group_by(table.key).aggregate([("_row", "max")])["_row_max"].sort().combine_chunks()

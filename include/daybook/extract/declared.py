"""What APIs and files share: they are read a whole day at a time, into the types that the source file declares."""

from datetime import date, datetime

import pyarrow as pa
import pyarrow.compute as pc

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import Source, Table
from daybook.core.totals import Totals
from daybook.extract.spool import Spool
from daybook.lake import arrow
from daybook.ledger import findings, locks
from daybook.ledger.coverage import coverage

BATCH_ROWS = 100_000


def arrow_types(table: Table) -> dict[str, pa.DataType]:
    return {column: arrow.native_type(type_) for column, type_ in table.columns.items()}


def observe(site: Site) -> datetime:
    with locks.observation(site) as observed_at:
        return observed_at


def blocked_days(db: Connection, source: Source) -> set[date]:
    """Only a database can be asked for single rows. Here, a row that keeps the gate shut is read again with its day."""
    if not findings.blocking_keys(db, source.name):
        return set()
    return coverage(db, source.name).waiting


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
    for batch in rows.to_batches(BATCH_ROWS):
        batch = arrow.without_personal(arrow.conform(batch, spool.schema), table, erased)
        sums = {name: pc.sum(batch[name], min_count=0).as_py() for name in table.summed_columns}
        spool.add(day, batch)
        spool.totals[day].add(Totals(len(batch), sums))


def tombstones(table: Table, observed_at: datetime, keys: list[str]) -> Spool:
    spool = Spool(table.columns)
    add_rows(spool, table, None, arrow.keys_as_rows(keys, table.key, spool.schema), observed_at, [], is_deleted=True)
    return spool


def empty_columns(table: Table, spool: Spool) -> list[str]:
    """A field may be absent all day. So may a name that is misspelt."""
    empty = set(table.columns) - set(table.personal)
    has_rows = False
    for batch in (batch for day in list(spool.totals) for batch in spool.rows(day).read() if empty):
        has_rows = has_rows or bool(len(batch))
        empty = {name for name in empty if batch[name].null_count == len(batch)}
    return [f"No row of {table.name} has a value for {', '.join(sorted(empty))}."] if empty and has_rows else []


def last_of_each_key(rows: pa.Table, table: Table) -> pa.Array:
    """The position of the last row with each key, in order."""
    numbered = rows.select(table.key).append_column("_row", pa.arange(0, len(rows)))
    last = numbered.group_by(table.key).aggregate([("_row", "max")])["_row_max"]
    return last.sort().combine_chunks()

"""When a day is read again, leaves out the rows that raw has as they are, so that they are not stored twice."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from psycopg.sql import Identifier

from daybook.core.postgres import Connection, column_types, definitions, joined, names, sql, sql_file
from daybook.core.sources import Table
from daybook.core.totals import Totals
from daybook.lake import arrow
from daybook.lake.objects import Rows
from daybook.warehouse import arrow_rows

READING = Identifier("pg_temp", "reading")
NOT_FINITE = pa.array(["NaN", "Infinity", "-Infinity"])


def leave_out(db: Connection, table: Table, day: date, rows: Rows) -> tuple[Rows, Totals]:
    """Returns the other rows, and the totals of those left out. Raw must have all that was read before."""
    types = rows.types | {arrow.DELETED: "boolean"}
    # Under another type, equal text need not be an equal value. And a NaN cannot be taken out of a sum.
    if not types.items() <= column_types(db, table.raw).items() or not _has_finite_sums(table, rows):
        return rows, Totals()
    with db.transaction():
        create = "create temp table reading (_place bigint generated always as identity, {columns}) on commit drop"
        db.execute(sql(create, columns=definitions(types)))
        arrow_rows.write(db, READING, list(types), rows.read())
        sums = "coalesce(sum({name}) filter (where _is_unchanged), 0)"
        query = sql_file(
            __file__,
            "unchanged.sql",
            versions=table.versions,
            day=day,
            same_key=sql("({own}) = ({read})", own=names(table.key, "own"), read=names(table.key, "reading")),
            own=names(types, "own"),
            read=names(types, "reading"),
            sums=joined(sql(sums, name=Identifier(name)) for name in table.summed_columns),
        )
        [found] = db.execute(query)
    is_news = np.frombuffer(found.is_news, bool)

    def read() -> Iterator[pa.RecordBatch]:
        first = 0
        for batch in rows.read():
            yield batch.filter(is_news[first : first + len(batch)])
            first += len(batch)

    return replace(rows, read=read), Totals(found.rows, dict(zip(table.summed_columns, found.sums, strict=True)))


def _has_finite_sums(table: Table, rows: Rows) -> bool:
    texts = [name for name in table.summed_columns if name in rows.as_text]
    return not any(
        pc.any(pc.is_in(batch[name], NOT_FINITE)).as_py() for batch in (rows.read() if texts else ()) for name in texts
    )

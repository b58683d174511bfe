"""Counts and money must agree from the source, through the lake, to raw."""

from collections.abc import Iterator

from psycopg.sql import Identifier

from daybook.audit.finding import Candidate, Finding
from daybook.postgres import joined, sql, sql_file
from daybook.sources import Table


def findings(candidate: Candidate, table: Table) -> Iterator[Finding]:
    query = sql_file(
        "batch_totals",
        raw=table.raw,
        source=table.source,
        table=table.name,
        published=candidate.published,
        mark=candidate.mark,
        columns=table.money,
        sums=joined(sql("sum({column}::numeric)", column=Identifier(name)) for name in table.money),
    )
    for batch in candidate.db.execute(query):
        what = f"{table.name} for {batch.day}" if batch.day else f"the repairs of {table.name}"
        again = f"daybook run {batch.day}" if batch.day else "daybook reconcile"
        next_step = f"Read it again:  {again} --source {table.source}"
        if not batch.source_rows == batch.lake_rows == batch.raw_rows:
            counts = (
                f"{batch.source_rows:,} rows at the source, {batch.lake_rows:,} in the lake, {batch.raw_rows:,} in raw"
            )
            yield Finding("counts_agree", table, "block", f"`counts_agree` fails on {what}: {counts}.", next_step)
        elif batch.differences:
            yield Finding(
                "sums_agree", table, "block", f"`sums_agree` fails on {what}: {batch.differences}.", next_step
            )

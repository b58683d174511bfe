"""Counts and money must agree from the source, through the lake, to raw."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date, datetime

from psycopg.sql import Identifier

from daybook.audit.candidate import Candidate
from daybook.core.days import Days
from daybook.core.postgres import joined, sql, sql_file
from daybook.core.sources import Table
from daybook.core.totals import Totals
from daybook.ledger.findings import Finding
from daybook.ledger.loads import LoadedBatch

# One reading of one day, or of rows that were read by key.
Reading = tuple[date | None, datetime]


def findings(candidate: Candidate, table: Table) -> Iterator[Finding]:
    readings = _latest_readings(candidate, table)
    in_raw = _raw_totals(candidate, table) if readings else {}
    for (day, observed_at), batches in readings.items():
        at_source = Totals()
        for batch in batches:
            at_source.add(Totals.of_text(batch.source_rows, batch.source_sums))
        in_lake = sum(batch.lake_rows for batch in batches)
        loaded = in_raw.get((day, observed_at), Totals())
        if not at_source.rows == in_lake == loaded.rows:
            counts = f"{at_source.rows:,} rows at the source, {in_lake:,} in the lake, {loaded.rows:,} in raw"
            yield _finding("counts_agree", table, day, counts)
        elif differences := _differing_sums(table, at_source, loaded):
            yield _finding("sums_agree", table, day, "; ".join(differences))


def _latest_readings(candidate: Candidate, table: Table) -> dict[Reading, list[LoadedBatch]]:
    """The batches of each day's latest unpublished reading. A whole reading supersedes a short one."""
    batches = [each for each in candidate.batches if each.source == table.source and each.table_name == table.name]
    latest = {batch.day: batch.observed_at for batch in sorted(batches, key=lambda batch: batch.observed_at)}
    readings = defaultdict(list)
    for batch in sorted(batches, key=lambda batch: batch.day or date.max):
        if batch.observed_at == latest[batch.day]:
            readings[batch.day, batch.observed_at].append(batch)
    return readings


def _raw_totals(candidate: Candidate, table: Table) -> dict[Reading, Totals]:
    sums = (sql("coalesce(sum({name}::numeric), 0)", name=Identifier(name)) for name in table.summed_columns)
    query = sql_file(
        __file__,
        "raw_totals.sql",
        versions=table.versions,
        sums=joined(sums),
        published=candidate.passed[table.source],
        mark=candidate.mark,
    )
    return {
        (row.day, row.observed_at): Totals(row.raw_rows, dict(zip(table.summed_columns, row.sums, strict=True)))
        for row in candidate.db.execute(query)
    }


def _differing_sums(table: Table, at_source: Totals, loaded: Totals) -> list[str]:
    return [
        f"{name} sums to {at_source.sums[name]:f} at the source and {loaded.sums.get(name, 0):f} in raw"
        for name in table.summed_columns
        if name in at_source.sums and not at_source.has_same_sum(loaded, name)
    ]


def _finding(check: str, table: Table, day: date | None, detail: str) -> Finding:
    if day:
        what = f"{table.label} for {day}"
        again = Days(day, day).command(table.source)
    else:
        what = f"the repairs of {table.label}"
        again = f"daybook reconcile --source {table.source}"
    message = f"`{check}` fails on {what}: {detail}."
    return Finding(check, table.source, table.name, "block", message, f"Read it again:  {again}")

"""A table or a column that was listed late has no history in raw until its source has run again."""

from collections.abc import Iterator

from daybook.audit.candidate import Candidate
from daybook.core.days import Days
from daybook.core.sources import DatabaseTable, Table
from daybook.ledger import loads
from daybook.ledger.coverage import coverage
from daybook.ledger.findings import Finding
from daybook.warehouse import raw_columns

CHECK = "history_is_read"


def findings(candidate: Candidate, table: Table) -> Iterator[Finding]:
    db = candidate.db
    if not any(table.raw_name in model.inputs for model in candidate.build.models.values()):
        return
    if loads.unread_days(db, table):
        lacking = "the days before it was listed"
    elif isinstance(table, DatabaseTable) and raw_columns.are_unfilled(db, table):
        lacking = "the history of a column that is new or retyped"
    else:
        return
    if loaded := coverage(db, table.source).loaded:
        again = Days(max(loaded), max(loaded)).command(table.source)
        message = f"{table.label} lacks {lacking} (`{CHECK}`)."
        yield Finding(CHECK, table.source, table.name, "block", message, f"Any run of its source reads that:  {again}")

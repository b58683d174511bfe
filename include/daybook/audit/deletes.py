"""A mass delete is more often an accident than a decision, so it waits for one."""

from collections.abc import Iterator

from daybook.audit.candidate import Candidate
from daybook.audit.suites import Deletes
from daybook.core.postgres import names, pairs, scalar, sql, sql_file
from daybook.core.sources import Table
from daybook.ledger import decisions
from daybook.ledger.findings import Finding
from daybook.warehouse import raw

CHECK = "mass_delete"


def findings(candidate: Candidate, table: Table, rule: Deletes) -> Iterator[Finding]:
    db = candidate.db
    passed = candidate.passed[table.source]
    query = sql_file(
        __file__,
        "unpublished_deletes.sql",
        versions=table.versions,
        key=names(table.key),
        published=passed,
        mark=candidate.mark,
        now=raw.latest(table, "deleted", candidate.mark),
        before=raw.latest(table, "deleted", passed),
        approved=decisions.let_through(db, table, CHECK),
    )
    by_snapshot = pairs(db, query)
    deleted = sum(by_snapshot.values())
    if deleted <= rule.rows:
        return
    before = raw.as_of(table, passed)
    total = scalar(db, sql("select count(*) from {before} r where not _deleted", before=before))
    if deleted > total * rule.share:
        message = f"{deleted:,} of the {total:,} rows of {table.label} are gone from the source (`{CHECK}`)."
        next_step = f"If that was an accident, put them back, then:  daybook reconcile --source {table.source}"
        yield Finding(CHECK, table.source, table.name, rule.severity, message, next_step, items=list(by_snapshot))

"""A mass delete is more often an accident than a decision, so it waits for one."""

from collections.abc import Iterator

from daybook import raw
from daybook.audit.finding import Candidate, Finding, let_through
from daybook.audit.suites import Deletes
from daybook.postgres import names, scalar, sql, sql_file
from daybook.sources import Table

CHECK = "mass_delete"


def findings(candidate: Candidate, table: Table, rule: Deletes) -> Iterator[Finding]:
    query = sql_file(
        "unpublished_deletes",
        raw=table.raw,
        key=names(table.key),
        published=candidate.published,
        mark=candidate.mark,
        now=raw.latest(table, "deleted", candidate.mark),
        before=raw.latest(table, "deleted", candidate.published),
        let_through=let_through(table, CHECK),
    )
    batches = dict(candidate.db.execute(query).fetchall())
    deleted = sum(batches.values())
    if deleted <= rule.rows:
        return
    before = raw.current(table, up_to=candidate.published)
    total = scalar(candidate.db, sql("select count(*) from {before} r where not _deleted", before=before))
    if deleted > total * rule.share:
        message = f"{deleted:,} of the {total:,} rows of {table.name} are gone from the source (`{CHECK}`)."
        next_step = f"If that was an accident, put them back, then:  daybook reconcile --source {table.source}"
        yield Finding(CHECK, table, rule.severity, message, next_step, items=list(batches))

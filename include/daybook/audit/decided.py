"""Checks that follow from decisions: a rollback holds everything, and a quarantine must have taken effect."""

from collections.abc import Iterator

from daybook.audit import wording
from daybook.audit.candidate import Candidate
from daybook.core.postgres import Connection, scalar, sql
from daybook.core.sources import MODELS
from daybook.ledger import builds, decisions, model_rows
from daybook.ledger.findings import EVERYWHERE, Finding

ROLLBACK = "rollback"
QUARANTINE = "in quarantine"


def rollbacks(db: Connection) -> Iterator[Finding]:
    """Or the next run would publish the same wrong figures again."""
    if each := decisions.unapproved_rollback(db):
        message = f"{each.who} rolled back {each.subject}: {each.why}"
        items = [item for _, item in each.items]
        yield Finding(ROLLBACK, each.source, each.table_name, "hold", message, items=items, at=[EVERYWHERE])


def missed_quarantines(candidate: Candidate) -> Iterator[Finding]:
    """The filter sees what the model selects. A table that casts its columns may hold something else."""
    db = candidate.db
    for name, items in model_rows.quarantined(db).items():
        model = candidate.build.models.get(name)
        if not model or name in candidate.build.unbuilt or builds.model_state(db, model) == "published":
            continue
        query = "select count(*) from {model} as own where {is_named}"
        if count := scalar(db, sql(query, model=model.relation, is_named=model_rows.is_named(items, "own"))):
            table = wording.argument_for(candidate, model)
            message = f"{table} still holds {count:,} of the rows that are in quarantine."
            next_step = "Quarantine the source's row instead, and take that decision back:  daybook decisions"
            yield Finding(QUARANTINE, MODELS, model.table, "block", message, next_step, at=[name])

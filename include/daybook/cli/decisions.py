"""`daybook decisions`"""

from daybook.cli.support.output import console
from daybook.ledger.decisions import history, revocations
from daybook.ledger.findings import label
from daybook.orchestration.connections import open_site


def decisions() -> None:
    """List every decision: who made it, when and why."""
    with open_site().warehouse() as db:
        revoked = revocations(db)
        for each in history(db):
            headline = f"{each.decision_id}  {each.kind} {label(each.source, each.table_name)} {each.subject}"
            if each.decision_id in revoked:
                headline += f" (taken back by {revoked[each.decision_id]})"
            console.print(headline)
            console.print(f"    {each.who}, {each.decided_at:%Y-%m-%d %H:%M} UTC: {each.why}", style="dim")

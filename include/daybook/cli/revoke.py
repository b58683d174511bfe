"""`daybook revoke`"""

from typing import Annotated

import typer

from daybook.cli.support.deciding import decide
from daybook.cli.support.options import Preview, Why
from daybook.cli.support.output import console
from daybook.operations import decisions
from daybook.orchestration.connections import open_site

DecisionId = Annotated[int, typer.Argument(help="From `daybook decisions`.")]


def revoke(decision: DecisionId, why: Why, dry_run: Preview = False) -> None:
    """Take a decision back. What it let readers see stays, until those rows change or are quarantined."""
    if decide(open_site(), lambda db: decisions.revoke(db, decision), why, dry_run):
        console.print("It takes effect with the next run.")

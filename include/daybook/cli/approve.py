"""`daybook approve`"""

from typing import Annotated

import typer

from daybook.cli.support.deciding import decide, publish_now
from daybook.cli.support.options import Preview, Why
from daybook.operations import decisions, next_runs
from daybook.orchestration.connections import open_site

HoldId = Annotated[int, typer.Argument(help="From `daybook status`.")]


def approve(hold: HoldId, why: Why, dry_run: Preview = False) -> None:
    """Publish what one hold kept back. Exit codes as for run."""
    site = open_site()
    if decision := decide(site, lambda db: decisions.approve(db, hold), why, dry_run):
        raise typer.Exit(publish_now(site, next_runs.source_of(site, decision)))

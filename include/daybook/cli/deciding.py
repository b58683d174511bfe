"""Commands that make decisions."""

import getpass
from collections.abc import Callable
from datetime import date
from typing import Annotated

import typer

from daybook import decisions, ledger
from daybook.cli.output import console
from daybook.connections import open_site
from daybook.decisions import Decision
from daybook.errors import Refused
from daybook.postgres import Connection
from daybook.site import Site
from daybook.sources import Table, find_table

TableName = Annotated[str, typer.Argument(metavar="TABLE", help="A source table, as TABLE or SOURCE.TABLE.")]
Keys = Annotated[list[str] | None, typer.Argument(metavar="KEY...", help="Commas go between the parts of a key.")]
Check = Annotated[str | None, typer.Option(help="Take every row that fails this check, in place of keys.")]
Why = Annotated[str, typer.Option(help="The reason, for the record.")]
Preview = Annotated[bool, typer.Option("--dry-run", help="Show what this would cover, and decide nothing.")]


def accept(table: TableName, why: Why, keys: Keys = None, check: Check = None, dry_run: Preview = False) -> None:
    """Let rows through the checks that they fail, as they are now. The next run publishes them."""
    _about_rows(decisions.accept, table, keys, check, why, dry_run)


def quarantine(table: TableName, why: Why, keys: Keys = None, check: Check = None, dry_run: Preview = False) -> None:
    """Keep rows, as they are now, out of the models. The next run publishes without them."""
    _about_rows(decisions.quarantine, table, keys, check, why, dry_run)


def approve(
    hold: Annotated[int, typer.Argument(help="From `daybook status`.")], why: Why, dry_run: Preview = False
) -> None:
    """Publish what one hold kept back. Exit codes as for run."""
    site = open_site()
    if decision := _decide(site, lambda db: decisions.approve(db, hold), why, dry_run):
        raise typer.Exit(publish_now(site, decision.source))


def publish_now(site: Site, source: str) -> int:
    """Any run publishes what is waiting, and a run in Airflow also tells downstream."""
    from daybook.cli import follow

    return follow.run_dag(site.sources[source].daily_dag, {"business_date": str(_latest_day(site, source))})


def _latest_day(site: Site, source: str) -> date:
    with site.warehouse() as db:
        return max(ledger.loaded_days(db, source), default=site.settings.start_date)


def revoke(
    decision: Annotated[int, typer.Argument(help="From `daybook decisions`.")], why: Why, dry_run: Preview = False
) -> None:
    """Take a decision back. What it let readers see stays, until those rows change or are quarantined."""
    if _decide(open_site(), lambda db: decisions.revoke(db, decision), why, dry_run):
        console.print("It takes effect with the next run.")


def list_decisions() -> None:
    """List every decision: who made it, when and why."""
    with open_site().warehouse() as db:
        for each in decisions.history(db):
            revoked = f" (taken back by {each.revoked_by})" if each.revoked_by else ""
            console.print(f"{each.decision_id}  {each.kind} {each.source}.{each.table_name} {each.subject}{revoked}")
            console.print(f"    {each.who}, {each.decided_at:%Y-%m-%d %H:%M} UTC: {each.why}", style="dim")


def _about_rows(
    make: Callable[[Connection, Table, list[str]], Decision],
    name: str,
    keys: list[str] | None,
    check: str | None,
    why: str,
    dry_run: bool,
) -> None:
    if bool(keys) == bool(check):
        raise Refused("Name the rows: either by their keys, or with --check.")
    site = open_site()
    table = find_table(site.sources, name)
    if _decide(site, lambda db: make(db, table, keys or decisions.failing_keys(db, table, check or "")), why, dry_run):
        day = _latest_day(site, table.source)
        console.print(f"The next run publishes. To start one now:  daybook run {day} --source {table.source}")


def _decide(site: Site, propose: Callable[[Connection], Decision], why: str, dry_run: bool) -> Decision | None:
    if dry_run:
        with site.warehouse() as db:
            decision = propose(db)
        console.print(f"Would {decision.kind} {decision.table_name} {decision.subject}")
        for check, item in decision.items[:20]:
            console.print(f"    {check or 'row'}: {item}", style="dim")
        return None
    decision = decisions.decide(site, propose, why, getpass.getuser())
    console.print(f"Decision {decision.decision_id}: {decision.kind} {decision.table_name} {decision.subject}")
    return decision

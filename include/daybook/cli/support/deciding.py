"""What the commands that make decisions share."""

from collections.abc import Callable

from daybook.cli.support.login import person
from daybook.cli.support.output import console, step
from daybook.core.errors import FAILED, OK, Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger.decisions import Decision, Proposal
from daybook.ledger.findings import label
from daybook.operations import decisions, next_runs
from daybook.operations.decisions import Target
from daybook.orchestration.connections import open_site

PREVIEWED_ITEMS = 20
FORMER_WAREHOUSE = "The stack's own warehouse still has its rows. Delete it:  daybook warehouse drop-former"


def decide(site: Site, propose: Callable[[Connection], Proposal], why: str, dry_run: bool) -> Decision | None:
    """None after a dry run."""
    if dry_run:
        with site.warehouse() as db:
            proposal = propose(db)
        console.print(f"Would {proposal.kind} {label(proposal.source, proposal.table_name)} {proposal.subject}")
        for check, item in proposal.items[:PREVIEWED_ITEMS]:
            console.print(f"    {check or 'row'}: {item}", style="dim")
        return None
    decision = decisions.decide(site, propose, why, person())
    table = label(decision.source, decision.table_name)
    console.print(f"Decision {decision.decision_id}: {decision.kind} {table} {decision.subject}")
    return decision


def decide_about_rows(
    propose: Callable[[Connection, Target, list[str]], Proposal],
    table_name: str,
    keys: list[str] | None,
    check: str | None,
    why: str,
    dry_run: bool,
) -> None:
    if bool(keys) == bool(check):
        raise Refused("Name the rows: either by their keys, or with --check.")
    site = open_site()

    def about_these(db: Connection) -> Proposal:
        target = decisions.find_target(site, db, table_name)
        return propose(db, target, keys or decisions.failing_keys(db, target, check or ""))

    if decision := decide(site, about_these, why, dry_run):
        source = next_runs.source_of(site, decision)
        command = next_runs.latest_day(site, source).command(source)
        console.print(f"The next run publishes. To start one now:  {command}")


def publish_now(site: Site, source: str) -> int:
    """Any run publishes what is waiting, and a run in Airflow also tells downstream. Returns its exit code."""
    from daybook.cli.support import follow

    return follow.run_dag(site.sources[source].daily_dag, next_runs.publishing(site, source))


def finish_erasing(unreached: list[str]) -> int:
    """Wipe the local stack's files, and say what is left. Returns the exit code."""
    from daybook.stack import compose, databases, local, wiping

    if compose.is_in_use() or local.is_running():
        state = compose.current_state()
        with step("Wipe the local data files"):
            wiping.wipe_files(state)
        if databases.has_former_warehouse(state):
            unreached = [*unreached, FORMER_WAREHOUSE]
    if not unreached:
        return OK
    console.print("Not all is gone. Deal with these, then run this command again:", *unreached, sep="\n", style="red")
    return FAILED

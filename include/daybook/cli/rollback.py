"""`daybook rollback`"""

import sys
from typing import Annotated

import typer

from daybook.cli.support import differences
from daybook.cli.support.login import analyst_role, person
from daybook.cli.support.options import Why
from daybook.cli.support.output import console
from daybook.core.contracts import WATCHDOG
from daybook.core.errors import DaybookError, Refused
from daybook.ledger import holds
from daybook.operations import next_runs
from daybook.orchestration.connections import open_site

When = Annotated[str, typer.Argument(metavar="N", help="A publication's number, from `daybook history`, or a time.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask.")]
SHOWN_DAYS = 10


def rollback(publication: When, why: Why, yes: Yes = False) -> None:
    """Publish an earlier publication's tables again. Later runs are held until `daybook approve`."""
    from daybook.operations.decisions import require_reason
    from daybook.operations.past import rollback, since

    require_reason(why)
    site = open_site()
    with site.warehouse() as db:
        record = rollback.target(site, db, publication)
        number = record.publication.publication_id
        console.print(f"Going back to publication {number} changes this for readers:")
        differences.show_all(since.differences(site, db, record, role=analyst_role(), is_backwards=True), SHOWN_DAYS)
    if not (yes or sys.stdin.isatty()):
        raise Refused("Nothing was changed. To go on, add --yes.")
    if not yes:
        typer.confirm("Go on?", abort=True)

    done = rollback.roll_back(site, str(number), why, person())
    console.print(f"Publication {done.publication_id} repeats publication {number}: {done.summary}")
    _tell_downstream()
    with site.warehouse() as db:
        hold = max(each.hold_id for each in holds.open_holds(db))
    console.print(f'Runs are held. Once the cause is mended:  daybook approve {hold} --why "..."')


def _tell_downstream() -> None:
    """Only a task can emit Asset events."""
    from daybook.cli.support import follow

    try:
        follow.run_dag(WATCHDOG, next_runs.ANNOUNCING)
    except DaybookError as error:
        console.print(f"Downstream hears of it with the next run, or from the watchdog. {error}", style="yellow")

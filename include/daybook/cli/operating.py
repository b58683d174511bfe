"""Commands that check, restore and erase."""

import getpass
import json
from textwrap import indent
from typing import Annotated

import typer

from daybook.cli.deciding import TableName, Why, publish_now
from daybook.cli.output import console, step
from daybook.connections import open_site
from daybook.settings import state_dir
from daybook.sources import find_table


def doctor() -> None:
    """Check the warehouse, the lake and each source for what would go wrong in silence."""
    from daybook.doctor import examine

    has_failed = False
    for part, problems in examine(open_site()):
        is_broken = any(each.severity == "error" for each in problems)
        console.print(f"{'✗' if is_broken else '!' if problems else '✓'} {part}")
        for each in problems:
            console.print(indent(each.message, "    "))
        has_failed |= is_broken
    raise typer.Exit(int(has_failed))


def restore(
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Go on without missing or damaged objects.")
    ] = False,
) -> None:
    """Rebuild the warehouse from the lake alone, to the last publication."""
    from daybook.restore import restore
    from daybook.stack import bootstrap
    from daybook.stack.state import State

    site, state = open_site(), State.load()
    with step("Restore the warehouse"):
        if (state_dir() / "state.json").exists() and "warehouse" not in state.connections:
            bootstrap.create_warehouse(state)
        bootstrap.prepare_warehouse(site)
        summary = restore(site, skip_damaged)
    console.print(summary)


def erase(table: TableName, key: str, why: Why) -> None:
    """Remove one person's personal columns everywhere, for good. Exit codes as for run."""
    from daybook.erase import erase

    site = open_site()
    spec = find_table(site.sources, table)
    with step("Erase in the lake and in raw"):
        receipt = erase(site, spec, key, why, getpass.getuser())
    console.print(json.dumps(receipt, indent=2))
    if exit_code := publish_now(site, spec.source):
        console.print("A model that selects these columns keeps them until the next publication.", style="yellow")
    raise typer.Exit(exit_code)

"""`daybook restore`"""

from typing import Annotated

import typer

from daybook.cli.support.output import console, step
from daybook.orchestration.connections import open_site

SkipDamaged = Annotated[bool, typer.Option("--skip-damaged", help="Go on without missing or damaged objects.")]


def restore(skip_damaged: SkipDamaged = False) -> None:
    """Rebuild the warehouse from the lake alone, to the last publication."""
    from daybook.operations.restore import restore
    from daybook.stack import bootstrap, databases
    from daybook.stack.state import State

    site = open_site()
    state = State.load()
    with step("Restore the warehouse"):
        if State.path().exists() and "warehouse" not in state.connections:
            databases.create_warehouse(state)
        bootstrap.prepare_warehouse(site)
        summary = restore(site, skip_damaged)
    console.print(summary)

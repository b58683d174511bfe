"""`daybook doctor`"""

from textwrap import indent

import typer

from daybook.cli.support.output import console
from daybook.core.errors import FAILED, OK
from daybook.orchestration.connections import open_site


def doctor() -> None:
    """Check the warehouse, the lake and each source for what would go wrong in silence."""
    from daybook.operations.doctor import examine

    exit_code = OK
    for part, problems in examine(open_site()):
        mark = "!" if problems else "✓"
        if any(each.severity == "error" for each in problems):
            mark = "✗"
            exit_code = FAILED
        console.print(f"{mark} {part}")
        for each in problems:
            console.print(indent(each.message, "    "))
    raise typer.Exit(exit_code)

"""`daybook verify`"""

from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.orchestration.connections import open_site

Models = Annotated[list[str] | None, typer.Argument(help="By default, every model that is patched.")]


def verify(models: Models = None) -> None:
    """Rebuild patched models apart, and compare. Exits 0 if they are equal, and 1 if not."""
    from daybook.operations.verify import verify

    compared = verify(open_site(), models or [])
    differing = [each for each in compared if each.wrong or each.missing]
    for each in differing:
        console.print(f"{each.table}: {each.wrong:,} rows are wrong, and {each.missing:,} are missing.", style="red")
    console.print(f"{len(compared) - len(differing)} of {len(compared)} patched models equal a rebuild.")
    if differing:
        console.print("Mend the model's touch(), which rebuilds it. If it is right, see whether its rows were edited.")
        raise typer.Exit(1)

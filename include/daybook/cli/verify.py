"""`daybook verify`"""

from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.core.contracts import VERIFY
from daybook.core.errors import FAILED, NotYet, Refused
from daybook.orchestration.connections import open_site

Models = Annotated[list[str] | None, typer.Argument(help="By default, every model that is patched.")]


def verify(models: Models = None) -> None:
    """Rebuild patched models apart, and compare. Exits 0 if they are equal; if not, mends them and exits 1."""
    from daybook.cli.support import follow
    from daybook.operations import verify

    try:
        compared = verify.verify(open_site(), models or [])
    except NotYet as error:
        raise Refused(str(error)) from None
    console.print(verify.summary(compared))
    if any(each.differs for each in compared):
        follow.run_dag(VERIFY, {})
        raise typer.Exit(FAILED)

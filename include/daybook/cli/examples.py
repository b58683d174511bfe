"""Commands that fill the demo shop."""

import os
from pathlib import Path
from typing import Annotated, Literal

import typer

from daybook.cli.output import console
from daybook.errors import Refused
from daybook.postgres import connect

app = typer.Typer(help="Fill the demo shop with real orders.", no_args_is_help=True)


@app.command()
def online_retail(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Your copy, as .csv or .csv.gz.")],
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="Only if the file leaves it in doubt.")] = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="Only if the file leaves it in doubt.")
    ] = None,
) -> None:
    """Load UCI Online Retail into the empty shop."""
    from daybook.demo.online_retail import fill
    from daybook.sources import Spelling

    if "DAYBOOK_SHOP_URL" not in os.environ:
        raise Refused("DAYBOOK_SHOP_URL is not set. Run `make up DEMO=0`, then `source .daybook/env.sh`.")
    with connect(os.environ["DAYBOOK_SHOP_URL"]) as db:
        console.print(fill(db, file, Spelling(decimal=decimal, date_order=date_order)))

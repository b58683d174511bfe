"""`daybook warehouse`"""

import os
from typing import Annotated

import typer

from daybook.cli.support.options import require_project
from daybook.cli.support.output import console

app = typer.Typer(help="Set up a warehouse on a Postgres of your own.", no_args_is_help=True)

Url = Annotated[
    str, typer.Argument(help="An administrator's login. It needs CREATEROLE and CREATEDB, and is not kept.")
]


@app.command()
def create(url: Url, database: Annotated[str, typer.Option(help="Its name.")] = "warehouse") -> None:
    """Make the roles pipeline, analyst and reader, a database, and its grants."""
    from daybook.stack import outside

    require_project()
    file = os.path.relpath(outside.create_warehouse(url, database))
    console.print(
        f"The database {database} is ready. Its logins are in {file}. To use it:  source {file} && daybook up"
    )


@app.command()
def drop_former() -> None:
    """Delete the stack's own warehouse, with the analysts' tables in it, once yours has taken its place."""
    from daybook.stack import compose, databases

    databases.drop_former_warehouse(compose.current_state())
    console.print("The former warehouse is gone.")

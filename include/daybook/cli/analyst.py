"""`daybook analyst`"""

import os
from typing import Annotated

import typer

from daybook.cli.support.login import analyst_url
from daybook.cli.support.options import require_project
from daybook.cli.support.output import console
from daybook.core.settings import load_settings

app = typer.Typer(help="Give people logins of their own.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Of their role, their schema and their login to Airflow.")]
Admin = Annotated[
    str | None, typer.Option(metavar="URL", help="For a warehouse of your own, an administrator's login.")
]
Operator = Annotated[bool | None, typer.Option(help="Whether they may also start runs, and decide on the pages.")]


@app.command()
def add(name: Name, admin: Admin = None, operator: Operator = None) -> None:
    """Make a role, a schema, a login to Airflow, and a file that holds only their secrets. Again: new passwords."""
    from daybook.stack import compose, team

    file = team.add(compose.current_state(), name, admin, operator)
    console.print(f"Give {name} the file {os.path.relpath(file)}. In a checkout of the project, they then type:")
    console.print(f"    source {file.name} && dbt run")


@app.command()
def remove(name: Name, admin: Admin = None) -> None:
    """End their logins. Their schema stays, with its tables."""
    from daybook.stack import compose, team

    team.remove(compose.current_state(), name, admin)
    console.print(f"{name} can no longer log in. Their schema is kept.")


@app.command(hidden=True)
def shell() -> None:
    """Print the rest of an analyst's environment. Their file calls this."""
    from daybook.stack import team

    require_project()
    print(team.shell_script(load_settings(), analyst_url()))

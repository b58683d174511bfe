"""`daybook init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.operations.project import template


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the demo.")] = False,
) -> None:
    """Start a project of your own: settings, DAGs, a dbt project and the manual."""
    template.create_project(folder, with_demo=not empty)
    console.print(f"Next:  cd {shlex.quote(str(folder))} && daybook up")

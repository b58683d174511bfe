"""`daybook init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.operations.project import adoption, template


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    empty: Annotated[bool, typer.Option("--empty", help="Leave out the demo.")] = False,
    dbt_project: Annotated[
        Path | None, typer.Option("--dbt-project", metavar="PATH", help="Start from a copy of this dbt project.")
    ] = None,
) -> None:
    """Start a project of your own: settings, DAGs, a dbt project and the manual."""
    if dbt_project:
        console.print(*adoption.adopt(folder, dbt_project), sep="\n")
    else:
        template.create_project(folder, with_demo=not empty)
    console.print(f"Next:  cd {shlex.quote(str(folder))} && daybook up")

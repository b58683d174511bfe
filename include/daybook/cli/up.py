"""`daybook up`"""

import os
from typing import Annotated

import typer

from daybook.cli.support.options import Compose, require_project
from daybook.cli.support.output import console, step
from daybook.core.settings import VARIABLES, home
from daybook.orchestration.connections import open_site

FillDemo = Annotated[bool | None, typer.Option(help="--no-demo leaves the demo empty and the schedules idle.")]


def up(demo: FillDemo = None, compose: Compose = False) -> None:
    """Start Postgres, S3 and Airflow, and publish the demo's history if the project has a demo."""
    from daybook.operations.project import upgrade

    require_project()
    upgrade.require_current(home())
    raise typer.Exit(start(demo, compose))


def start(demo: bool | None, in_compose: bool) -> int:
    """Returns the exit code."""
    from daybook.cli.support.first_run import first_run
    from daybook.stack import compose, local
    from daybook.stack.state import State

    if in_compose or compose.is_started():
        state = compose.start(demo)
        return first_run(open_site(), state.demo, os.environ["DAYBOOK_AIRFLOW_PASSWORD"])
    with local.exclusively():
        state = State.load()
        settings = state.remember(demo)
        for name, value in state.overrides.items():
            note = f"{name} is {value}, from {VARIABLES[name]}, until you give that another value or none."
            console.print(note, style="dim")
        compose.give_way_to_local()
        local.start(state, settings, step)
        return first_run(open_site(settings), state.demo, os.environ["DAYBOOK_AIRFLOW_PASSWORD"])

"""`daybook demo`"""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from daybook.cli.support.options import require_project
from daybook.cli.support.output import console, step
from daybook.cli.up import start
from daybook.core.errors import Refused
from daybook.core.extensions import Demo, find_demo
from daybook.core.settings import home
from daybook.core.site import Site
from daybook.orchestration.connections import open_site

if TYPE_CHECKING:
    from daybook.operations.project.demo import Removal
    from daybook.stack.state import State

app = typer.Typer(help="Take the demo out of the project.", no_args_is_help=True)


@app.command()
def remove(yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete the demo's files, database, tables, lake objects, reports, DAGs and alerts. All that is yours stays."""
    from daybook.operations.project import demo as project_demo
    from daybook.operations.project import upgrade
    from daybook.stack import compose

    require_project()
    upgrade.require_current(home())
    demo = find_demo(home())
    if not demo:
        console.print("This project has no demo.")
        return
    in_compose = compose.is_in_use()
    state = compose.current_state()
    site = open_site(state.remember(demo=None))
    _require_made_up_rows(site, state, demo)
    removal = project_demo.plan(site, demo)
    _confirm(removal, yes)
    if state.ports:
        raise typer.Exit(_remove_from_stack(site, state, removal, in_compose))
    project_demo.remove_files(home(), removal)
    console.print("The demo is gone.")


def _require_made_up_rows(site: Site, state: "State", demo: Demo) -> None:
    source = site.sources.get(demo.source)
    if source and (source.connection != demo.source or source.connection in state.connections):
        raise Refused(
            f"The source {source.name} reads a database of your own, so its rows are not the demo's to delete. "
            f"Nothing was removed. To stop copying it:  daybook source remove {source.name}"
        )


def _confirm(removal: "Removal", yes: bool) -> None:
    console.print("This deletes, with any edits of yours in them:", *(f"  {name}" for name in removal.files), sep="\n")
    console.print(f"and the database, tables, lake objects, reports, runs and alerts of {removal.demo.source}.")
    if yes:
        return
    if not sys.stdin.isatty():
        raise Refused("Nothing was removed. To go on:  daybook demo remove --yes")
    typer.confirm("Go on?", abort=True)


def _remove_from_stack(site: Site, state: "State", removal: "Removal", in_compose: bool) -> int:
    from daybook.operations.airflow_api import Airflow
    from daybook.operations.project import demo as project_demo
    from daybook.orchestration import airflow_tables
    from daybook.stack import demo as database
    from daybook.stack.environment import environment

    os.environ.update(environment(state, site.settings))
    airflow = Airflow()
    with step("Remove the demo's data"), project_demo.paused(airflow, removal.dags):
        project_demo.remove_data(site, removal, os.environ["DAYBOOK_ANALYST_URL"])
        database.drop(state, removal.demo)
    project_demo.remove_files(home(), removal)
    for name in database.variable_names(removal.demo):
        os.environ.pop(name, None)
    if not in_compose:
        state.save()

    # Airflow has the demo's pages and Connection loaded, and would bring back a DAG that it was just parsing.
    exit_code = start(demo=None, in_compose=in_compose)
    for dag in removal.dags:
        Airflow().call("DELETE", "dags", dag)
    airflow_tables.delete_assets(site, list(removal.tables))
    console.print("The demo is gone.")
    return exit_code

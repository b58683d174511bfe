"""Commands that start and stop the platform."""

import os
import shlex
import shutil
import time
from datetime import UTC, datetime
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated

import typer

from daybook import ledger
from daybook.cli.looking import fetch_report
from daybook.cli.output import console, step
from daybook.connections import open_site
from daybook.days import ONE_DAY, Days, day_of
from daybook.errors import DaybookError, Refused
from daybook.postgres import scalar
from daybook.settings import home, state_dir
from daybook.site import Site

REPORT_SECONDS = 300


Compose = Annotated[bool, typer.Option("--compose", help="Under Docker Compose, not as local processes.")]


def init(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Start a project of your own: settings, DAGs, dbt models, sources and checks."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refused(f"{folder} is not an empty folder. Name a new one.")
    shutil.copytree(
        str(distribution("daybook").locate_file("daybook_project")),
        folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("__*__"),
    )
    console.print(f"Next:  cd {shlex.quote(str(folder))} && daybook up")


def up(
    demo: Annotated[bool | None, typer.Option(help="Fill the demo shop and run the schedules.")] = None,
    compose: Compose = False,
) -> None:
    """Start Postgres, S3 and Airflow, and publish the demo shop's history."""
    from daybook.stack import compose as containers
    from daybook.stack import local
    from daybook.stack.state import State

    _find_project()
    if compose:
        is_demo = containers.start(demo).demo
        raise typer.Exit(first_run(open_site(), is_demo))
    with local.exclusively():
        state = State.load()
        settings = state.remember(demo)
        for name, value in state.overrides.items():
            console.print(
                f"{name} is {value}, from DAYBOOK_{name.upper()}, until you give that another value or none.",
                style="dim",
            )
        local.start(state, settings, step)
        raise typer.Exit(first_run(open_site(settings), state.demo))


def down(compose: Compose = False) -> None:
    """Stop every process of the stack. Its data is kept."""
    from daybook.stack import compose as containers
    from daybook.stack import local

    _find_project()
    with local.exclusively(), step("Stop the stack"):
        containers.compose("down") if compose else local.stop()


def _find_project() -> None:
    """The project in this folder, also in a shell that has sourced another one's env.sh."""
    if Path("daybook.yml").exists() and home() != Path.cwd().resolve():
        for name in [name for name in os.environ if name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_"))]:
            del os.environ[name]
    if not (home() / "daybook.yml").exists():
        raise Refused(f"{home()} has no daybook.yml. Go to your project, or start one:  daybook init DIR")


def first_run(site: Site, demo: bool) -> int:
    """Publish the days that the demo shop has traded and the warehouse lacks, and say where everything is."""
    from daybook.airflow_api import Airflow
    from daybook.cli import follow

    airflow, settings = Airflow(), site.settings
    with step("Parse the DAGs"):
        for dag in [*site.daily_dags, "report_cfo_daily"]:
            follow.known_dag(airflow, dag)
    report = "daybook report"
    with site.warehouse() as db:
        is_lost, landed = ledger.is_lost(site, db), ledger.loaded_days(db, "shop")
    if is_lost:
        console.print("The warehouse is empty, and the lake is not. Bring it back:  daybook restore", style="yellow")
    elif demo and "shop" in site.sources:
        history = Days(settings.start_date, day_of(datetime.now(UTC), settings.timezone) - ONE_DAY)
        if missing := [day for day in history if day not in landed]:
            conf = {"business_date": str(missing[0]), "end_date": str(missing[-1])}
            if exit_code := follow.run_dag(site.sources["shop"].daily_dag, conf):
                return exit_code
            with step("Write the report"):
                _wait_for_report(site)
                report += f"  (the latest is at {fetch_report(site).as_uri()})"
    # A container's output is a log, where no password belongs.
    password = "$DAYBOOK_AIRFLOW_PASSWORD" if "STACK_KEYS" in os.environ else os.environ["DAYBOOK_AIRFLOW_PASSWORD"]
    login = f"{os.environ['DAYBOOK_AIRFLOW_USER']} / {password}"
    console.print(
        f"\nDaybook is up.\n"
        f"  Airflow   {airflow.url}  (log in as {login})\n"
        f"  dbt docs  {airflow.url}/daybook/dbt_docs\n"
        f"  Health    {airflow.url}/daybook/health  (or:  daybook health)\n"
        f"  Shell     source {os.path.relpath(state_dir() / 'env.sh')}\n"
        f"  Report    {report}"
    )
    return 0


def _wait_for_report(site: Site) -> None:
    deadline = time.monotonic() + REPORT_SECONDS
    with site.warehouse() as db:
        while scalar(db, "select true from daybook.publications where reported_at is null and tables <> '{}'"):
            if time.monotonic() > deadline:
                raise DaybookError("The report has not been written. Look at report_cfo_daily in Airflow.")
            time.sleep(0.5)

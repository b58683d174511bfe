"""Commands that start and stop the platform."""

import os
import time
from datetime import UTC, datetime
from typing import Annotated

import typer

from daybook import ledger
from daybook.cli.looking import fetch_report
from daybook.cli.output import console, step
from daybook.days import ONE_DAY, Days, day_of
from daybook.errors import DaybookError
from daybook.postgres import scalar
from daybook.settings import state_dir
from daybook.site import Site

REPORT_SECONDS = 300


def up(demo: Annotated[bool | None, typer.Option(help="Fill the demo shop and run the schedules.")] = None) -> None:
    """Start Postgres, S3 and Airflow as local processes, and publish the demo shop's history."""
    from daybook.stack import local
    from daybook.stack.state import State

    with local.exclusively():
        state = State.load()
        settings = state.remember(demo)
        for name, value in state.overrides.items():
            console.print(
                f"{name} is {value}, from DAYBOOK_{name.upper()}, until you give that another value or none.",
                style="dim",
            )
        local.start(state, settings, step)
        raise typer.Exit(first_run(Site(settings), state.demo))


def down() -> None:
    """Stop every process of the stack. Its data is kept."""
    from daybook.stack import local

    with local.exclusively(), step("Stop the stack"):
        local.stop()


def first_run(site: Site, demo: bool) -> int:
    """Publish the days that the demo shop has traded and the warehouse lacks, and say where everything is."""
    from daybook.airflow_api import Airflow
    from daybook.cli import follow

    airflow, settings = Airflow(), site.settings
    with step("Parse the DAGs"):
        for dag in [*(source.daily_dag for source in site.sources.values()), "report_cfo_daily"]:
            follow.known_dag(airflow, dag)
    report = "daybook report"
    if demo and "shop" in site.sources:
        with site.warehouse() as db:
            landed = ledger.loaded_days(db, "shop")
        history = Days(settings.start_date, day_of(datetime.now(UTC), settings.timezone) - ONE_DAY)
        if missing := [day for day in history if day not in landed]:
            conf = {"business_date": str(missing[0]), "end_date": str(missing[-1])}
            if exit_code := follow.run_dag(site.sources["shop"].daily_dag, conf):
                return exit_code
            with step("Write the report"):
                _wait_for_report(site)
                report += f"  (the latest is at {fetch_report(site).as_uri()})"
    login = f"{os.environ['DAYBOOK_AIRFLOW_USER']} / {os.environ['DAYBOOK_AIRFLOW_PASSWORD']}"
    console.print(
        f"\nDaybook is up.\n"
        f"  Airflow   {airflow.url}  (log in as {login})\n"
        f"  dbt docs  {airflow.url}/cosmos/daybook/dbt_docs_index.html\n"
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

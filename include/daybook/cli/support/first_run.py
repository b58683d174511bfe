"""The last steps of `daybook up`: publish the demo, and say where everything is."""

import os
import time
from datetime import UTC, datetime

from daybook.cli.support import follow
from daybook.cli.support.output import console, step
from daybook.core.contracts import WATCHDOG
from daybook.core.days import Days, gaps, last_ended
from daybook.core.errors import OK, DaybookError
from daybook.core.extensions import Demo, load_extensions
from daybook.core.settings import state_dir
from daybook.core.site import Site
from daybook.ledger import authority, builds, locks, publications
from daybook.ledger.coverage import coverage
from daybook.operations.airflow_api import FINISHED, Airflow
from daybook.operations.status import IDLE
from daybook.stack.demo import active_demo

FOLLOWER_SECONDS = 300


def first_run(site: Site, fills_demo: bool, password: str, shell: str = "") -> int:
    """`password` and `shell` are what to print for the login and for the commands. Returns the exit code."""
    airflow = Airflow()
    with step("Parse the DAGs"):
        airflow.wake_task_api()
        for dag in [*site.daily_dags, WATCHDOG]:
            follow.known_dag(airflow, dag)
    with site.warehouse() as db:
        is_lost = bool(authority.unknown_records(site.lake, db)) and not locks.holder(db)
    demo = active_demo(site.settings.home)
    if is_lost:
        console.print("The warehouse is behind its lake. Bring it level:  daybook restore", style="yellow")
    elif demo and fills_demo and (exit_code := _publish_demo(site, airflow, demo)):
        return exit_code
    _say_where_everything_is(site, airflow, password, shell)
    return OK


def _publish_demo(site: Site, airflow: Airflow, demo: Demo) -> int:
    """Run the days that the demo has and the warehouse lacks."""
    settings = site.settings
    with site.warehouse() as db:
        missing = gaps(settings, coverage(db, demo.source).loaded, until=last_ended(settings, datetime.now(UTC)))
    if not missing:
        return OK
    followers = [dag for dag in demo.dags if _is_waiting_for_news(site, airflow, dag)]
    days = Days(missing[0].first, missing[-1].last)
    if exit_code := follow.run_dag(site.sources[demo.source].daily_dag, days.as_params()):
        return exit_code
    with site.warehouse() as db:
        publication = publications.last_publication(db)
    if publication and publication.tables and followers:
        with step(f"Run {', '.join(followers)}"):
            for dag in followers:
                _wait_for_a_run(airflow, dag, publication.published_at)
        console.print(demo.welcome(site))
    return OK


def _is_waiting_for_news(site: Site, airflow: Airflow, dag: str) -> bool:
    is_in_project = (site.settings.home / "dags" / f"{dag}.py").exists()
    return is_in_project and not follow.known_dag(airflow, dag).is_paused


def _wait_for_a_run(airflow: Airflow, dag: str, since: datetime) -> None:
    deadline = time.monotonic() + FOLLOWER_SECONDS
    for ended in follow.polls(lambda: list(airflow.runs(dag, state=FINISHED, start_date_gte=since.isoformat())), 0.5):
        if any(run.state == "success" for run in ended):
            return
        if ended or time.monotonic() > deadline:
            raise DaybookError(f"{dag} has not succeeded. Look at {airflow.url}/dags/{dag}.")


def _say_where_everything_is(site: Site, airflow: Airflow, password: str, shell: str) -> None:
    places = {
        "Airflow": f"{airflow.url}  (log in as {airflow.user} / {password})",
        "dbt docs": f"{airflow.url}/daybook/dbt_docs",
        "Health": f"{airflow.url}/daybook/health  (or:  daybook health)",
    }
    for extension in load_extensions(site.settings.home):
        places |= {page.title: f"{airflow.url}/daybook/{page.path}" for page in extension.pages}
    places["Shell"] = shell or f"source {os.path.relpath(state_dir() / 'env.sh')}"
    console.print(f"\nDaybook is up. Its first business day is {site.settings.start_date}.")
    for name, place in places.items():
        console.print(f"  {name:<9} {place}")
    if not site.sources:
        console.print("There is no source yet. Add one:  daybook source add NAME URL")
    with site.warehouse() as db:
        build = builds.last_build(db)
    if build and (build.error or build.unbuilt):
        console.print("The dbt project does not build yet. To see why:  daybook status", style="yellow")
    if not site.settings.schedules:
        console.print(IDLE, style="yellow")

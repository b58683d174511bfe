"""`airflow dags backfill`, which Airflow 3 removed, on top of Airflow 3's own backfills."""

import argparse
import json
import time
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from daybook.cli.support import estimates, follow
from daybook.cli.support.output import console, run_command
from daybook.core.days import Days, checked, day_of, midnight, parse_day
from daybook.core.errors import FAILED, HELD, OK, Refused
from daybook.core.settings import Settings
from daybook.core.site import Site
from daybook.ledger import stateful
from daybook.ledger.coverage import coverage
from daybook.operations import logins
from daybook.operations.airflow_api import FINISHED, UNDER_WAY, Airflow, DagRun
from daybook.orchestration.connections import open_site


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "airflow dags backfill", description="Run a DAG once for each day, and wait for the result.", allow_abbrev=False
    )
    add = parser.add_argument
    add("dag_id")
    add("-s", "--start-date", help="the first day, YYYY-MM-DD")
    add("-e", "--end-date", help="the last day, included")
    add("--reset-dagruns", action="store_true", help="also run the days that already succeeded")
    add("-n", "--dry-run", action="store_true", help="print the days and an estimate, and run nothing")
    add("-B", "--run-backwards", action="store_true", help="start with the last day")
    add("-c", "--conf", default="{}", help="""params as JSON, such as '{"reextract": true}'""")
    add("--max-active-runs", type=int, help="how many days run at once")
    add("--rerun-failed-tasks", "--continue-on-failures", "-y", "--yes", action="store_true", help="always so")
    arguments, others = parser.parse_known_args()
    if others:
        flags = [word for word in others if word.startswith("-")]
        named = " ".join(flags or others)
        raise Refused(
            f"airflow dags backfill cannot honour {named}. See `airflow dags backfill --help` for what it can."
        )
    if not (arguments.start_date or arguments.end_date):
        raise Refused("Say which days to run:  airflow dags backfill DAG -s FIRST -e LAST")
    if arguments.max_active_runs is not None and arguments.max_active_runs < 1:
        raise Refused("--max-active-runs must be 1 or more.")
    return arguments


def _runs_at_once(site: Site) -> int:
    """A stateful model builds on the day before, so the days have to come in order."""
    with site.warehouse() as db:
        return 1 if stateful.known(db) else site.settings.backfill_parallelism


def backfill() -> int:
    arguments = parse_arguments()
    site = open_site()
    settings = site.settings
    dag = arguments.dag_id
    if dag not in site.daily_dags:
        raise Refused(f"{dag} is not a source's daily DAG. These are: {', '.join(site.daily_dags)}.")
    first = _day(arguments.start_date or arguments.end_date, "--start-date", settings)
    last = _day(arguments.end_date or arguments.start_date, "--end-date", settings)
    days = checked(settings, Days(first, last), datetime.now(UTC))
    conf = _conf(arguments.conf)
    at_once = arguments.max_active_runs or _runs_at_once(site)

    airflow = logins.as_this_person()
    follow.require_unpaused(airflow, dag)
    runs = DailyRuns(site, airflow, dag, days)
    done = set() if arguments.reset_dagruns else runs.done()
    to_run = sorted(set(days) - done, reverse=arguments.run_backwards)
    if done:
        console.print(
            f"{len(done)} of these days already succeeded, and are left alone. --reset-dagruns runs them again."
        )
    if arguments.dry_run:
        console.print(*to_run, sep="\n")
        estimate = estimates.for_backfill(airflow, dag, len(to_run), at_once)
        console.print(f"{len(to_run)} runs, {at_once} at a time.", estimate)
        return OK
    if not to_run:
        return OK

    _wait_for_turn(airflow, dag)
    body = {
        "dag_id": dag,
        "from_date": midnight(days.first, settings.timezone).isoformat(),
        "to_date": midnight(days.last, settings.timezone).isoformat(),
        "run_backwards": arguments.run_backwards,
        "dag_run_conf": conf,
        "max_active_runs": at_once,
        "reprocess_behavior": "failed" if done else "completed",
    }
    airflow.call("POST", "backfills", body=body)
    return _report(airflow, dag, runs.wait_for(to_run))


@dataclass(frozen=True)
class DailyRuns:
    """The runs of one DAG whose logical dates are these days."""

    site: Site
    airflow: Airflow
    dag: str
    days: Days

    def by_day(self) -> dict[date, DagRun]:
        starts = {midnight(day, self.site.settings.timezone): day for day in self.days}
        dates = {"logical_date_gte": min(starts).isoformat(), "logical_date_lte": max(starts).isoformat()}
        found = self.airflow.runs(self.dag, **dates)
        return {starts[run.logical_date]: run for run in found if run.logical_date in starts}

    def done(self) -> set[date]:
        """The days to leave alone. None, if a run that succeeded took another day by its params, and needs a reset."""
        succeeded = {day for day, run in self.by_day().items() if run.state == "success"}
        with self.site.warehouse() as db:
            loaded = coverage(db, self.site.daily_dags[self.dag].name).loaded
        return succeeded if succeeded <= loaded else set()

    def wait_for(self, days: list[date]) -> list[DagRun]:
        """Print each day as it ends. Returns their runs, in that order."""
        ended: dict[date, DagRun] = {}
        with console.status(f"0 of {len(days)} days") as spinner:
            for runs in follow.polls(self.by_day, 1.5):
                for day in days:
                    run = runs.get(day)
                    if day not in ended and run and run.state in FINISHED:
                        ended[day] = run
                        console.print(f"{follow.MARKS[run.state]} {day} {run.state} ({len(ended)} of {len(days)})")
                spinner.update(f"{len(ended)} of {len(days)} days")
                if len(ended) == len(days):
                    break
        return list(ended.values())


def _day(text: str, flag: str, settings: Settings) -> date:
    """A day, or the day of a full timestamp as Airflow 2 took them."""
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return parse_day(text, flag)
    return day_of(instant, settings.timezone) if instant.tzinfo else instant.date()


def _conf(text: str) -> dict[str, Any]:
    try:
        conf = json.loads(text)
    except ValueError:
        conf = None
    if not isinstance(conf, dict):
        raise Refused("""--conf must be a JSON object, such as '{"reextract": true}'.""")
    if others := sorted(conf.keys() - {"reextract", "full_refresh"}):
        allowed = "It takes reextract and full_refresh; -s and -e set the days."
        raise Refused(f"--conf cannot set {', '.join(others)}. {allowed}")
    return conf


def _wait_for_turn(airflow: Airflow, dag: str) -> None:
    """Airflow allows one backfill a DAG, and takes up to 30 s to notice that the last one has ended.

    Cancelling that one would be quicker, but leaves it paused, and its runs could then never be cleared and run again.
    """
    with console.status("waiting for Airflow to close the last backfill"):
        while any(not each["completed_at"] for each in airflow.pages("backfills", "backfills", dag_id=dag)):
            if any(airflow.runs(dag, run_type="backfill", state=UNDER_WAY)):
                remedy = f"Wait for it, or cancel it at {airflow.url}/dags/{dag}."
                raise Refused(f"Another backfill of {dag} is running. {remedy}")
            time.sleep(1)


def _report(airflow: Airflow, dag: str, ended: list[DagRun]) -> int:
    """Show why the last failure failed, or the hold that the last run met."""
    failed = [run for run in ended if run.state == "failed"]
    telling = (failed or ended)[-1]
    for task in airflow.tasks(dag, telling.dag_run_id):
        is_held = task.task_id == "publish" and airflow.outcome(task).exit_code == HELD
        if task.state == "failed" or is_held:
            follow.show(airflow, task)
    console.print(f"{len(ended) - len(failed)} succeeded, {len(failed)} failed.")
    return FAILED if failed else OK


if __name__ == "__main__":
    run_command(backfill)

"""`airflow dags backfill`, which Airflow 3 removed, on top of Airflow 3's own backfills."""

import argparse
import json
import time
from datetime import UTC, date, datetime
from typing import Any

from daybook import ledger
from daybook.airflow_api import Airflow
from daybook.cli import estimates, follow
from daybook.cli.output import console, run_command
from daybook.connections import open_site
from daybook.days import Days, checked, day_of, midnight, parse_day
from daybook.errors import HELD, Refused
from daybook.site import Site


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
        named = " ".join([word for word in others if word.startswith("-")] or others)
        raise Refused(
            f"airflow dags backfill cannot honour {named}. See `airflow dags backfill --help` for what it can."
        )
    if not (arguments.start_date or arguments.end_date):
        raise Refused("Say which days to run:  airflow dags backfill DAG -s FIRST -e LAST")
    if arguments.max_active_runs is not None and arguments.max_active_runs < 1:
        raise Refused("--max-active-runs must be 1 or more.")
    return arguments


def backfill() -> int:
    arguments, site = parse_arguments(), open_site()
    settings, dag = site.settings, arguments.dag_id
    if dag not in site.daily_dags:
        raise Refused(f"{dag} does not run by day. These do: {', '.join(site.daily_dags)}.")
    first = _day(arguments.start_date or arguments.end_date, "--start-date", site)
    last = _day(arguments.end_date or arguments.start_date, "--end-date", site)
    days, conf = checked(settings, Days(first, last), datetime.now(UTC)), _conf(arguments.conf)
    at_once = arguments.max_active_runs or settings.backfill_parallelism

    airflow = Airflow()
    follow.require_unpaused(airflow, dag)
    done = set() if arguments.reset_dagruns else _done(site, airflow, dag, days)
    to_run = [day for day in days if day not in done][:: -1 if arguments.run_backwards else 1]
    if done:
        console.print(
            f"{len(done)} of these days already succeeded, and are left alone. --reset-dagruns runs them again."
        )
    if arguments.dry_run:
        console.print(*to_run, sep="\n")
        console.print(
            f"{len(to_run)} runs, {at_once} at a time.", estimates.for_backfill(airflow, dag, len(to_run), at_once)
        )
        return 0
    if not to_run:
        return 0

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
    return 1 if _wait(site, airflow, dag, days, to_run) else 0


def _day(text: str, flag: str, site: Site) -> date:
    """A day, or the day of a full timestamp as Airflow 2 took them."""
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return parse_day(text, flag)
    return day_of(instant, site.settings.timezone) if instant.tzinfo else instant.date()


def _conf(text: str) -> dict[str, Any]:
    try:
        conf = json.loads(text)
    except ValueError:
        conf = None
    if not isinstance(conf, dict):
        raise Refused("""--conf must be a JSON object, such as '{"reextract": true}'.""")
    if others := sorted(conf.keys() - {"reextract", "full_refresh"}):
        raise Refused(
            f"--conf cannot set {', '.join(others)}. It takes reextract and full_refresh; -s and -e set the days."
        )
    return conf


def _runs(site: Site, airflow: Airflow, dag: str, days: Days) -> dict[date, Any]:
    zone = site.settings.timezone
    starts = {midnight(day, zone): day for day in days}
    found = airflow.runs(dag, logical_date_gte=min(starts).isoformat(), logical_date_lte=max(starts).isoformat())
    dated = ((starts.get(datetime.fromisoformat(run["logical_date"])), run) for run in found if run["logical_date"])
    return {day: run for day, run in dated if day}


def _done(site: Site, airflow: Airflow, dag: str, days: Days) -> set[date]:
    """The days to leave alone. None, if a run that succeeded took another day by its params, and so has to be reset."""
    succeeded = {day for day, run in _runs(site, airflow, dag, days).items() if run["state"] == "success"}
    with site.warehouse() as db:
        return succeeded if succeeded <= ledger.loaded_days(db, site.daily_dags[dag]) else set()


def _wait_for_turn(airflow: Airflow, dag: str) -> None:
    """Airflow allows one backfill a DAG, and takes up to 30 s to notice that the last one has ended.

    Cancelling that one would be quicker, but leaves it paused, and its runs could then never be cleared and run again.
    """
    with console.status("waiting for Airflow to close the last backfill"):
        while any(not each["completed_at"] for each in airflow.pages("backfills", "backfills", dag_id=dag)):
            if any(airflow.runs(dag, run_type="backfill", state=["queued", "running"])):
                raise Refused(
                    f"Another backfill of {dag} is running. Wait for it, or cancel it at {airflow.url}/dags/{dag}."
                )
            time.sleep(1)


def _wait(site: Site, airflow: Airflow, dag: str, days: Days, to_run: list[date]) -> list[date]:
    ended: dict[date, Any] = {}
    with console.status(f"0 of {len(to_run)} days") as spinner:
        for runs in follow.polls(lambda: _runs(site, airflow, dag, days), 1.5):
            for day in to_run:
                run = runs.get(day)
                if day not in ended and run and run["state"] in follow.FINISHED:
                    ended[day] = run
                    console.print(f"{follow.MARKS[run['state']]} {day} {run['state']} ({len(ended)} of {len(to_run)})")
            spinner.update(f"{len(ended)} of {len(to_run)} days")
            if len(ended) == len(to_run):
                break
    failed = [day for day, run in ended.items() if run["state"] == "failed"]
    for task in airflow.tasks(dag, ended[(failed or list(ended))[-1]]["dag_run_id"]):
        if task["state"] == "failed" or (
            task["task_id"] == "publish" and airflow.outcome(task).get("exit_code") == HELD
        ):
            follow.show(airflow, task)
    console.print(f"{len(to_run) - len(failed)} succeeded, {len(failed)} failed.")
    return failed


if __name__ == "__main__":
    run_command(backfill)

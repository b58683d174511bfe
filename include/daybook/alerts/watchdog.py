"""What no failing task would report: late data, gaps, slow runs, stuck tasks and forgotten holds."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from statistics import median
from typing import Any

from daybook import ledger
from daybook.airflow_api import Airflow, days_in
from daybook.alerts import incidents
from daybook.alerts.incidents import Alert
from daybook.audit import holds
from daybook.contracts import Contract, all_contracts
from daybook.days import Days, last_due, ranges
from daybook.postgres import Connection, scalar
from daybook.site import Site
from daybook.sources import Source

USUAL_RUNS = 5
# Twice a few seconds is noise.
SLOW_AT_LEAST = timedelta(minutes=2)


def watch(site: Site, airflow: Airflow, now: datetime) -> str:
    contracts = all_contracts(site.settings, site.sources)
    with site.warehouse() as db:
        alerts = [*_stuck_tasks(site, airflow, contracts, now), *_old_holds(site, db, contracts, now)]
        for source in site.sources.values():
            alerts += _missing_days(site, db, airflow, source, contracts[source.daily_dag], now)
        for contract in contracts.values():
            alerts += _slow_runs(airflow, contract, now)
        incidents.sync(db, site.settings, "watchdog", alerts)
    return "\n".join(alert.title for alert in alerts) or "all is well"


def _missing_days(
    site: Site, db: Connection, airflow: Airflow, source: Source, contract: Contract, now: datetime
) -> Iterator[Alert]:
    settings, dag, minutes = site.settings, source.daily_dag, contract.deadlines.data_fresh_minutes
    published, loaded = (ledger.loaded_days(db, source.name, mark) for mark in (ledger.published_mark(db), None))
    due = last_due(settings, now - timedelta(minutes=minutes or 0))
    # A new installation has as long as a run may take to load its history.
    age = now - (scalar(db, "select min(started_at) from daybook.builds") or now)
    is_new = not published and age < timedelta(minutes=contract.deadlines.run_end_minutes)
    if minutes is not None and due >= settings.start_date and due not in published and not is_new:
        step = f"{Days(due, due).command} --source {source.name}"
        if (airflow.call("GET", "dags", dag) or {}).get("is_paused"):
            cause, step = f"{dag} is paused.", f"airflow dags unpause {dag}"
        elif due in loaded:
            cause, step = "The day is loaded, and has not passed the gate.", "daybook status"
        else:
            cause = "No run has landed the day."
        yield Alert(f"late {dag}", contract, f"{source.name} is late", f"{cause}\nRun:  {step}", "data-is-late", due)

    gaps = ranges(day for day in Days(settings.start_date, max(loaded)) if day not in loaded) if loaded else []
    if gaps and not any(airflow.runs(dag, state=["queued", "running"])):
        steps = "".join(f"\nRun:  {gap.command} --source {source.name}" for gap in gaps[:5])
        body = f"No run has landed {', '.join(map(str, gaps[:5]))}{' and more' * (len(gaps) > 5)}.{steps}"
        yield Alert(f"gap {dag}", contract, f"{source.name} has a gap", body, "there-is-a-gap")


def _slow_runs(airflow: Airflow, contract: Contract, now: datetime) -> Iterator[Alert]:
    def is_ordinary(run: Any) -> bool:
        return run["run_type"] != "backfill" and days_in(run) == 1 and not run["conf"].get("full_refresh")

    dag = contract.dag_id
    for run in airflow.runs(dag, state="running"):
        elapsed = now - datetime.fromisoformat(run["start_date"] or str(now))
        earlier = islice(airflow.runs(dag, state="success", order_by="-end_date"), 30)
        seconds = [each["duration"] for each in earlier if is_ordinary(each) and each["duration"]]
        usual = timedelta(seconds=median(seconds)) if is_ordinary(run) and len(seconds) >= USUAL_RUNS else None
        if elapsed > timedelta(minutes=contract.deadlines.run_end_minutes):
            cause = f"its deadline is {contract.deadlines.run_end_minutes:g}"
        elif usual and elapsed > max(2 * usual, SLOW_AT_LEAST):
            cause = f"it usually takes {_minutes(usual):.1f}"
        else:
            continue
        body = f"{run['dag_run_id']} has run for {_minutes(elapsed):.0f} minutes; {cause}.\nRun:  daybook status"
        yield Alert(f"slow {dag}", contract, f"{dag} is slow", body, "a-run-is-slow")


def _stuck_tasks(site: Site, airflow: Airflow, contracts: dict[str, Contract], now: datetime) -> Iterator[Alert]:
    limit = timedelta(minutes=site.settings.queue_alert_minutes)
    queued = airflow.pages("task_instances", "dags", "~", "dagRuns", "~", "taskInstances", state="queued")
    stuck = [
        each for each in queued if each["queued_when"] and now - datetime.fromisoformat(each["queued_when"]) > limit
    ]
    if stuck:
        names = ", ".join(sorted({f"{each['dag_id']}.{each['task_id']}" for each in stuck}))
        body = f"No worker has taken {names} in {_minutes(limit):g} minutes.\nRun:  make up"
        yield Alert(
            "queue",
            contracts["platform_watchdog"],
            "Tasks are stuck in the queue",
            body,
            "tasks-are-stuck-in-the-queue",
        )


def _old_holds(site: Site, db: Connection, contracts: dict[str, Contract], now: datetime) -> Iterator[Alert]:
    hours = site.settings.hold_alert_hours
    for hold in holds.open_holds(db):
        if now - hold.opened_at > timedelta(hours=hours):
            title = f"Hold {hold.hold_id} has waited over {hours:g} hours"
            yield Alert(
                f"hold {hold.hold_id}", contracts["platform_watchdog"], title, holds.describe(hold), "a-hold-is-waiting"
            )


def _minutes(period: timedelta) -> float:
    return period.total_seconds() / 60

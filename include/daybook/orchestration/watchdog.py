"""The watchdog's tasks."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.sdk import conf, task
from airflow.sdk.exceptions import AirflowSkipException

from daybook.core.contracts import required_contract
from daybook.core.site import Site
from daybook.ledger import attempts
from daybook.operations.alerts import raising
from daybook.operations.alerts.raising import Alert
from daybook.orchestration.alerting import recover
from daybook.orchestration.announcing import ANNOUNCES, announce
from daybook.orchestration.assets import TOLD_LATER
from daybook.orchestration.runs import Run, current_run

# A younger publication's own task is about to announce it.
UNHEARD_AFTER = timedelta(minutes=1)
CLEANED_TABLES = "dag_run,task_instance,task_instance_history,xcom,log,job,asset_event,session"


@task(**ANNOUNCES | {"outlets": [TOLD_LATER]})
def watch() -> None:
    """Raise and clear alerts, send what is still owed, then tell the outside monitor that all this happened."""
    from daybook.operations import watchdog
    from daybook.operations.airflow_api import Airflow

    with current_run() as run:
        run.summary = watchdog.watch(run.site, Airflow(), datetime.now(UTC))
        _alert_on_routes(run, announce(run, timedelta(0) if _is_for_a_rollback(run) else UNHEARD_AFTER))
        recover(run)
        _send_heartbeat(run)


def _is_for_a_rollback(run: Run) -> bool:
    """A rollback has no task of its own."""
    return bool((run.context["dag_run"].conf or {}).get("announce_now"))


def _alert_on_routes(run: Run, failures: dict[str, str]) -> None:
    alerts = [
        Alert(
            key=route,
            contract=required_contract(run.site, run.dag_id),
            title=f"The event route {route} is down",
            body=f"{why}.\nIt is tried again every five minutes.",
            runbook="an-event-is-not-delivered",
        )
        for route, why in failures.items()
    ]
    with run.site.warehouse() as db:
        raising.sync(db, run.site.settings, "events", alerts)


def _send_heartbeat(run: Run) -> None:
    import httpx

    if not run.site.settings.heartbeat:
        return
    try:
        httpx.get(run.site.secret_of(run.site.settings.heartbeat), timeout=10).raise_for_status()
    except httpx.HTTPError as error:
        # The monitor will notice by itself, and the Asset events must still go out.
        run.summary += f"\nThe heartbeat was not taken: {type(error).__name__}."


@task
def clean() -> None:
    """Once a day, remove Airflow's metadata and logs that are older than `keep_days`, and tables' old files."""
    from daybook.operations.past import retention

    logs = Path(conf.get("logging", "base_log_folder"))
    now = datetime.now(UTC)
    stamp = logs / "cleaned"
    if stamp.exists() and stamp.read_text() == str(now.date()):
        raise AirflowSkipException("cleaned today already")
    with current_run() as run:
        if _is_for_a_rollback(run):
            raise AirflowSkipException("this run only tells of a rollback")
        cutoff = now - timedelta(days=run.site.settings.keep_days)
        _clean_metadata(run.site, cutoff)
        with run.site.warehouse() as db:
            attempts.forget_before(db, cutoff)
        _clean_logs(logs, cutoff)
        forgotten = retention.forget_old(run.site, now)
        stamp.write_text(str(now.date()))
        run.summary = f"removed Airflow's runs and logs from before {cutoff:%Y-%m-%d}"
        if forgotten:
            run.summary += f", and {forgotten:,} files of publications that are no longer kept"


def _clean_metadata(site: Site, cutoff: datetime) -> None:
    # A task has no way of its own to Airflow's database.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("_AIRFLOW")}
    environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = site.url_of("airflow_db").replace("://", "+psycopg2://", 1)
    options = [f"--clean-before-timestamp={cutoff}", f"--tables={CLEANED_TABLES}", "--skip-archive", "--yes"]
    options.append("--error-on-cleanup-failure")
    # A backfill of any age looks for their runs.
    if awaited := {each.dag for source in site.sources.values() for each in source.inputs.values() if each.dag}:
        options.append(f"--exclude-dag-ids={','.join(sorted(awaited))}")
    subprocess.run([Path(sys.executable).with_name("airflow"), "db", "clean", *options], env=environment, check=True)


def _clean_logs(logs: Path, cutoff: datetime) -> None:
    # Deepest first, so that a folder is looked at after its files.
    found = [path for path in sorted(logs.rglob("*"), reverse=True) if not path.is_symlink()]
    old = [path for path in found if path.stat().st_mtime < cutoff.timestamp()]
    for path in old:
        if path.is_file():
            path.unlink()
        elif not any(path.iterdir()):
            path.rmdir()

"""The watchdog's tasks."""

import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow.sdk import conf, task
from airflow.sdk.exceptions import AirflowSkipException

from daybook.alerts import incidents
from daybook.contracts import load_contract
from daybook.orchestration.alerting import recover
from daybook.orchestration.announcing import ANNOUNCES, announce
from daybook.orchestration.runs import current_run

# A younger publication's own task is about to announce it.
UNHEARD_AFTER = timedelta(minutes=1)


@task(**ANNOUNCES)
def watch() -> None:
    """Raise and clear alerts, send what is still owed, then tell the outside monitor that all this happened."""
    import httpx

    from daybook.airflow_api import Airflow
    from daybook.alerts import watchdog

    with current_run() as run:
        site, settings = run.site, run.site.settings
        run.summary = watchdog.watch(site, Airflow(), datetime.now(UTC))
        contract, runbook = load_contract(settings, "platform_watchdog"), "an-event-is-not-delivered"
        undelivered = [
            incidents.Alert(
                route,
                contract,
                f"The event route {route} is down",
                f"{why}.\nIt is tried again every five minutes.",
                runbook,
            )
            for route, why in announce(run, UNHEARD_AFTER).items()
        ]
        with site.warehouse() as db:
            incidents.sync(db, settings, "events", undelivered)
        recover(run)
        if settings.heartbeat:
            try:
                httpx.get(site.secret_of(settings.heartbeat), timeout=10).raise_for_status()
            except httpx.HTTPError as error:
                # The monitor will notice by itself, and the Asset events must still go out.
                run.summary += f"\nThe heartbeat was not taken: {type(error).__name__}."


@task(trigger_rule="all_success")
def clean() -> None:
    """Once a day, remove Airflow's metadata and logs that are older than `keep_days`."""
    logs, now = Path(conf.get("logging", "base_log_folder")), datetime.now(UTC)
    stamp = logs / "cleaned"
    if stamp.exists() and stamp.read_text() == str(now.date()):
        raise AirflowSkipException("cleaned today already")
    with current_run() as run:
        cutoff = now - timedelta(days=run.site.settings.keep_days)
        # A task has no way of its own to Airflow's database.
        url = run.site.url_of("airflow_db").replace("://", "+psycopg2://", 1)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("_AIRFLOW")}
        tables = "--tables=dag_run,task_instance,task_instance_history,xcom,log,job,asset_event,session"
        subprocess.run(
            [
                Path(sys.executable).with_name("airflow"),
                "db",
                "clean",
                f"--clean-before-timestamp={cutoff}",
                tables,
                "--skip-archive",
                "--yes",
            ],
            env=environment | {"AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": url},
            check=True,
        )
        with run.site.warehouse() as db:
            db.execute("delete from daybook.attempts where ended_at < %s", [cutoff])
        # Deepest first, so that a folder is looked at after its files.
        old = [
            path
            for path in sorted(logs.rglob("*"), reverse=True)
            if not path.is_symlink() and path.stat().st_mtime < cutoff.timestamp()
        ]
        for path in old:
            if path.is_file():
                path.unlink()
            elif not any(path.iterdir()):
                path.rmdir()
        stamp.write_text(str(now.date()))
        run.summary = f"removed what is older than {cutoff:%Y-%m-%d}"

"""Turns a task that has failed for good into an incident, and a later success into its recovery."""

import contextlib
import shlex
from typing import Any

import psycopg
from airflow.sdk._shared.secrets_masker import redact

from daybook import ledger
from daybook.alerts import incidents, outbox
from daybook.contracts import all_contracts
from daybook.errors import Blocked, DaybookError, Refused
from daybook.orchestration.runs import Run, connection_url
from daybook.site import Site

# These act on all that is waiting, so one fault fails them in every DAG. That is still one incident.
SHARED_TASKS = ("load", "transform", "audit", "publish")
WAREHOUSE = "warehouse"


def alert_on_failure(context: Any) -> None:
    """Airflow calls this once the retries are spent."""
    run, ti = Run(Site(url_of=connection_url), context), context["ti"]
    site, error = run.site, context.get("exception")
    cause = getattr(error, "__cause__", None)
    if isinstance(cause, Refused) and run.is_a("manual"):
        return  # whoever made the wrong call is looking at the answer
    day = None
    if "business_date" in context["params"]:
        with contextlib.suppress(Refused):
            day = run.days.last
    body = redact(str(error or "The task was killed, or lost its worker."))
    if not isinstance(cause, DaybookError):
        source = site.daily_dags.get(ti.dag_id)
        again = f"{run.days.command} --source {source}" if day else f"airflow dags trigger {shlex.quote(ti.dag_id)}"
        body += f"\nOnce the cause is mended:  {again}"
    contract = all_contracts(site.settings, site.sources)[ti.dag_id]
    if isinstance(cause, Blocked):
        what, runbook = "is blocked", "a-check-blocks"
    else:
        what, runbook = "failed", "an-input-is-late" if ti.task_id.startswith("wait_for") else contract.runbook
    alert = incidents.Alert(what, contract, f"{ti.dag_id} {what} at {ti.task_id}", body, runbook, day)
    try:
        with site.warehouse() as db:
            incidents.open_incident(db, site.settings, WAREHOUSE if ti.task_id in SHARED_TASKS else ti.dag_id, alert)
            outbox.send_waiting(site, db)
    except psycopg.OperationalError:
        # With the ledger down there is no telling whether this is news. Twice is better than never.
        for route in contract.routes(site.settings):
            outbox.send(site, route, f"[{site.settings.environment}] {alert.title}", alert.body)


def recover(run: Run, *scopes: str) -> None:
    """Close the incidents that this run's success ends, and send whatever is waiting."""
    site, dag = run.site, run.context["ti"].dag_id
    source = site.daily_dags.get(dag, "")
    with site.warehouse() as db:
        for incident in incidents.open_incidents(db):
            # Another day's success does not mend a day that never landed.
            is_mended = incident.scope == dag and (not incident.day or incident.day in ledger.loaded_days(db, source))
            if is_mended or incident.scope in scopes:
                incidents.close(db, incident)
        outbox.send_waiting(site, db)

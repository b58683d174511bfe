"""Turns a task that has failed for good into an incident, and a later success into its recovery."""

import json
import shlex
from contextlib import suppress
from datetime import date

import psycopg
from airflow.sdk import Context

from daybook.core.contracts import Contract, contract_of
from daybook.core.errors import Blocked, DaybookError, KeptBack, Refused
from daybook.core.postgres import Connection
from daybook.ledger import builds, findings, incidents
from daybook.ledger.attempts import SHARED_TASKS
from daybook.ledger.coverage import coverage
from daybook.ledger.gates import Gates
from daybook.operations.alerts import raising, sending
from daybook.operations.alerts.raising import Alert
from daybook.orchestration.airflow_internals import redact
from daybook.orchestration.connections import open_site
from daybook.orchestration.runs import Run

# One fault fails a shared task in every source's DAGs. That is still one incident, of this scope.
WAREHOUSE = "warehouse"
# But a shut gate is an incident of each source that it concerns. This is its key, before the source's name.
KEPT_BACK = "keeps back "


def alert_on_task_failure(context: Context) -> None:
    """Airflow calls this once the retries are spent."""
    run = Run(open_site(), context)
    task = context["ti"].task_id
    error = context.get("exception")
    cause = getattr(error, "__cause__", None)
    if isinstance(cause, Refused) and run.is_a("manual") and run.source:
        return  # whoever made the wrong call is looking at the answer

    body = redact(str(error or "The task was killed, or lost its worker.") or type(error).__name__)
    if not isinstance(cause, DaybookError):
        body += f"\nOnce the cause is mended:  {_command_to_run_again(run)}"
    if not run.source:
        _alert(run, _scope(run), _of_own_dag(run, f"failed at {task}", body))
        return

    contract = _contract(run)
    what = "failed"
    runbook = contract.runbook
    if isinstance(cause, Blocked):
        what = "is blocked"
        runbook = "a-check-blocks"
    elif task.startswith("wait_for"):
        runbook = "an-input-is-late"
    title = f"{run.dag_id} {what} at {task}"
    key = KEPT_BACK + str(run.source) if isinstance(cause, KeptBack) else what
    alert = Alert(key=key, contract=contract, title=title, body=body, runbook=runbook, day=_last_day(run))
    _alert(run, WAREHOUSE if task in SHARED_TASKS else _scope(run), alert)


def alert_on_run_timeout(context: Context) -> None:
    """Airflow calls this for each run that fails. One that runs out of time fails with no failed task."""
    if context.get("reason") == "timed_out":
        run = Run(open_site(), context)
        body = f"The run passed its dagrun_timeout.\nOnce the cause is mended:  {_command_to_run_again(run)}"
        _alert(run, _scope(run), _of_own_dag(run, "timed out", body))


def recover_on_run_success(context: Context) -> None:
    recover(Run(open_site(), context))


def recover(run: Run, *scopes: str) -> None:
    """Close the incidents that this run's success ends, and send whatever is waiting."""
    source = run.site.daily_dags.get(run.dag_id)
    with run.site.warehouse() as db:
        # Another day's success does not mend a day that was never done.
        done = coverage(db, source.name).loaded if source else set(run.known_days or ())
        still_blocked = {KEPT_BACK + name for name in _blocked_sources(run, db)} if scopes else set()
        for incident in incidents.open_incidents(db):
            is_mended = incident.scope == _scope(run) and (not incident.day or incident.day in done)
            if is_mended or (incident.scope in scopes and incident.key not in still_blocked):
                raising.recover(db, incident)
        sending.send_waiting(run.site, db)


def _blocked_sources(run: Run, db: Connection) -> set[str]:
    build = builds.last_finished_build(db)
    gates = Gates(build.models if build else {}, run.site.sources, findings.shutting_the_gate(db))
    return {source for each in gates.findings if each.severity == "block" for source in gates.sources_of(each)}


def _of_own_dag(run: Run, what: str, body: str) -> Alert:
    """Nothing catches up with such a DAG's missed days, so each day that fails is an incident of its own."""
    day = _last_day(run)
    contract = _contract(run)
    key = f"failed {day}" if day else "failed"
    return Alert(key=key, contract=contract, title=f"{run.dag_id} {what}", body=body, runbook=contract.runbook, day=day)


def _alert(run: Run, scope: str, alert: Alert) -> None:
    settings = run.site.settings
    try:
        with run.site.warehouse() as db:
            raising.raise_alert(db, settings, scope, alert)
            sending.send_waiting(run.site, db)
    except psycopg.OperationalError:
        # With the ledger down there is no telling whether this is news. Twice is better than never.
        for route in alert.contract.routes(settings):
            sending.send(run.site, route, alert.headline(settings), alert.body)


def _contract(run: Run) -> Contract:
    """A DAG whose contract is missing or broken still alerts, on the routes of daybook.yml."""
    with suppress(Refused):
        if contract := contract_of(run.site, run.dag_id):
            return contract
    return Contract(dag_id=run.dag_id, owner=run.context["dag"].owner, outcome="", trigger="manual")


def _scope(run: Run) -> str:
    return incidents.OF_DAG + run.dag_id


def _last_day(run: Run) -> date | None:
    return days.last if (days := run.known_days) else None


def _command_to_run_again(run: Run) -> str:
    days = run.known_days
    source = run.site.daily_dags.get(run.dag_id)
    if days and source:
        return days.command(source.name)
    conf = ["--conf", json.dumps(days.as_params())] if days else []
    return shlex.join(["airflow", "dags", "trigger", run.dag_id, *conf])

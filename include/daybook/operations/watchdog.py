"""What no failing task would report: late data, gaps, slow runs, stuck tasks, broken DAG files and forgotten holds."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from statistics import median

from daybook.core.contracts import WATCHDOG, Contract, contracted_dags, required_contract
from daybook.core.days import Days, gaps, last_due
from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import DatabaseSource, Source
from daybook.ledger import builds, holds, incidents
from daybook.ledger.coverage import Coverage, coverage
from daybook.operations import held_logs
from daybook.operations.airflow_api import UNDER_WAY, Airflow, DagRun
from daybook.operations.alerts import raising
from daybook.operations.alerts.raising import Alert

RECENT_RUNS = 30
USUAL_RUNS = 5
# Twice a few seconds is noise.
SLOW_AT_LEAST = timedelta(minutes=2)
SHOWN_GAPS = 5


def watch(site: Site, airflow: Airflow, now: datetime) -> str:
    with site.warehouse() as db:
        alerts = list(_Round(site, db, airflow, now).alerts())
        raising.sync(db, site.settings, "watchdog", alerts)
        _close_for_deleted_dags(db, airflow)
    return "\n".join(alert.title for alert in alerts) or "all is well"


def _close_for_deleted_dags(db: Connection, airflow: Airflow) -> None:
    """No run will ever close these. A DAG whose file is broken looks deleted too, and is not."""
    of_dags = [each for each in incidents.open_incidents(db) if each.scope.startswith(incidents.OF_DAG)]
    if not of_dags or airflow.import_errors():
        return
    for incident in of_dags:
        dag = airflow.dag(incident.scope.removeprefix(incidents.OF_DAG))
        if not dag or dag.is_stale:
            incidents.close(db, incident, f"Closed: {incident.title}", "The DAG has been removed.")


@dataclass(frozen=True)
class _Round:
    """One look at everything, as it is at `now`."""

    site: Site
    db: Connection
    airflow: Airflow
    now: datetime

    def alerts(self) -> Iterator[Alert]:
        contracts = {WATCHDOG: required_contract(self.site, WATCHDOG)}
        for dag in contracted_dags(self.site):
            # A broken contract breaks its DAG's file, which has an alert of its own.
            with suppress(Refused):
                contracts[dag] = required_contract(self.site, dag)
        yield from self._broken_files(contracts[WATCHDOG])
        yield from self._stuck_tasks(contracts[WATCHDOG])
        yield from self._old_holds(contracts[WATCHDOG])
        for source in self.site.sources.values():
            if source.daily_dag not in contracts:
                continue
            days = coverage(self.db, source.name)
            yield from self._late_day(source, contracts[source.daily_dag], days)
            yield from self._gaps(source, contracts[source.daily_dag], days)
            yield from self._held_log(source, contracts[source.daily_dag])
            if isinstance(source, DatabaseSource) and source.refresh_dag in contracts and days.loaded:
                yield from self._late_refresh(source, contracts[source.refresh_dag])
        for contract in contracts.values():
            yield from self._slow_runs(contract)

    def _late_day(self, source: Source, contract: Contract, days: Coverage) -> Iterator[Alert]:
        minutes = contract.deadlines.data_fresh_minutes
        if minutes is None:
            return
        due = last_due(self.site.settings, self.now - timedelta(minutes=minutes))
        if due < self.site.settings.start_date or due in days.published:
            return
        # A new installation has as long as a run may take to load its history.
        age = self.now - (builds.first_started_at(self.db) or self.now)
        if not days.published and age < timedelta(minutes=contract.deadlines.run_end_minutes):
            return

        dag = self.airflow.dag(source.daily_dag)
        if dag and dag.is_paused:
            body = f"{source.daily_dag} is paused.\nRun:  airflow dags unpause {source.daily_dag}"
        elif due in days.loaded:
            body = "The day is loaded, and has not passed the gate.\nRun:  daybook status"
        else:
            body = f"No run has landed the day.\nRun:  {Days(due, due).command(source.name)}"
        yield Alert(
            key=f"late {source.daily_dag}",
            contract=contract,
            title=f"{source.name} is late",
            body=body,
            runbook="data-is-late",
            day=due,
        )

    def _late_refresh(self, source: DatabaseSource, contract: Contract) -> Iterator[Alert]:
        if not (source.refresh_minutes and self.site.settings.schedules):
            return
        dag = self.airflow.dag(source.refresh_dag)
        last = next(self.airflow.latest_successes(source.refresh_dag), None)
        first = next(self.airflow.runs(source.refresh_dag, order_by="start_date"), None)
        since = last.end_date if last else first.start_date if first else None
        period = timedelta(minutes=source.refresh_minutes)
        is_paused = bool(dag and dag.is_paused)
        if (self.now - since <= period + max(2 * period, SLOW_AT_LEAST)) if since else not is_paused:
            return
        step = f"airflow dags unpause {source.refresh_dag}" if is_paused else "daybook status"
        yield Alert(
            key=f"late {source.refresh_dag}",
            contract=contract,
            title=f"The refresh of {source.name} is late",
            body=f"Three in a row were due, and none has succeeded.\nRun:  {step}",
            runbook="a-refresh-is-late",
        )

    def _held_log(self, source: Source, contract: Contract) -> Iterator[Alert]:
        held = held_logs.megabytes(self.site, self.db, source)
        if held and held > self.site.settings.log_alert_megabytes:
            yield Alert(
                key=f"log {source.name}",
                contract=contract,
                title=f"{source.name} keeps {held:,.0f} MB of its log for Daybook",
                body=f"It fills that disk until it is read.\nRun:  daybook run today --source {source.name}",
                runbook="a-source-keeps-much-of-its-log",
            )

    def _gaps(self, source: Source, contract: Contract, days: Coverage) -> Iterator[Alert]:
        found = gaps(self.site.settings, days.loaded, until=max(days.loaded)) if days.loaded else []
        key = f"gap {source.daily_dag}"
        is_open = any(incident.key == key for incident in incidents.open_incidents(self.db, "watchdog"))
        # A backfill leaves gaps while it runs. They open no alert, and do not close one either.
        if not found or (not is_open and any(self.airflow.runs(source.daily_dag, state=UNDER_WAY))):
            return
        shown = found[:SHOWN_GAPS]
        listed = ", ".join(map(str, shown))
        if len(found) > len(shown):
            listed += " and more"
        steps = "".join(f"\nRun:  {gap.command(source.name)}" for gap in shown)
        yield Alert(
            key=key,
            contract=contract,
            title=f"{source.name} has a gap",
            body=f"No run has landed {listed}.{steps}",
            runbook="there-is-a-gap",
        )

    def _slow_runs(self, contract: Contract) -> Iterator[Alert]:
        for run in self.airflow.runs(contract.dag_id, state="running"):
            elapsed = self.now - (run.start_date or self.now)
            usual = self._usual_time(contract.dag_id) if _is_ordinary(run) else None
            if elapsed > timedelta(minutes=contract.deadlines.run_end_minutes):
                cause = f"its deadline is {contract.deadlines.run_end_minutes:g}"
            elif usual and elapsed > max(2 * usual, SLOW_AT_LEAST):
                cause = f"it usually takes {_minutes(usual):.1f}"
            else:
                continue
            yield Alert(
                key=f"slow {contract.dag_id}",
                contract=contract,
                title=f"{contract.dag_id} is slow",
                body=f"{run.dag_run_id} has run for {_minutes(elapsed):.0f} minutes; {cause}.\nRun:  daybook status",
                runbook="a-run-is-slow",
            )

    def _usual_time(self, dag: str) -> timedelta | None:
        recent = islice(self.airflow.latest_successes(dag), RECENT_RUNS)
        seconds = [run.duration for run in recent if run.duration and _is_ordinary(run)]
        return timedelta(seconds=median(seconds)) if len(seconds) >= USUAL_RUNS else None

    def _stuck_tasks(self, contract: Contract) -> Iterator[Alert]:
        minutes = self.site.settings.queue_alert_minutes
        too_early = self.now - timedelta(minutes=minutes)
        queued = self.airflow.tasks(state="queued")
        stuck = {
            f"{task.dag_id}.{task.task_id}" for task in queued if task.queued_when and task.queued_when < too_early
        }
        if stuck:
            yield Alert(
                key="queue",
                contract=contract,
                title="Tasks are stuck in the queue",
                body=f"No worker has taken {', '.join(sorted(stuck))} in {minutes:g} minutes.\nRun:  make up",
                runbook="tasks-are-stuck-in-the-queue",
            )

    def _broken_files(self, contract: Contract) -> Iterator[Alert]:
        for file in self.airflow.import_errors():
            yield Alert(
                key=f"broken {file}",
                contract=contract,
                title=f"dags/{file} cannot be imported",
                body="Its DAGs do not run.\nRun:  airflow dags list-import-errors",
                runbook="a-dag-file-is-broken",
            )

    def _old_holds(self, contract: Contract) -> Iterator[Alert]:
        hours = self.site.settings.hold_alert_hours
        for hold in holds.open_holds(self.db):
            if self.now - hold.opened_at > timedelta(hours=hours):
                yield Alert(
                    key=f"hold {hold.hold_id}",
                    contract=contract,
                    title=f"Hold {hold.hold_id} has waited over {hours:g} hours",
                    body=str(hold),
                    runbook="a-hold-is-waiting",
                )


def _is_ordinary(run: DagRun) -> bool:
    return run.run_type != "backfill" and run.day_count == 1 and not run.params.get("full_refresh")


def _minutes(period: timedelta) -> float:
    return period.total_seconds() / 60

"""What every task shares: its days, its way to the services, and how it reports."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime

import psycopg
from airflow.sdk import Context, get_current_context
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from daybook.core.contracts import contract_of
from daybook.core.days import Days, days_of_run, meant_by_hand
from daybook.core.errors import FAILED, OK, DaybookError, NotYet, Refused
from daybook.core.extensions import find_demo
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.ledger import attempts, deliveries
from daybook.ledger.coverage import coverage
from daybook.operations import run_notes
from daybook.orchestration import airflow_tables
from daybook.orchestration.airflow_internals import redact
from daybook.orchestration.connections import open_site
from daybook.publish import following
from daybook.publish.following import Changes

OUTCOME = "outcome"


@dataclass
class Run:
    """The task's view of its run. `daybook run` prints the summary, and exits with the code."""

    site: Site
    context: Context
    summary: str = ""
    exit_code: int = OK

    @property
    def dag_id(self) -> str:
        return str(self.context["dag"].dag_id)

    @property
    def source(self) -> str | None:
        """Whose daily run or reconciliation this is."""
        return self.site.source_of_dag(self.dag_id)

    @property
    def days(self) -> Days:
        """The business days of this run: its params if given, else the day of its logical date."""
        dag_run = self.context["dag_run"]
        logical_date = dag_run.logical_date
        if logical_date and self.is_a("manual"):
            logical_date = meant_by_hand(self.site.settings, logical_date, dag_run.run_after)
        return days_of_run(self.site.settings, self.context["params"], logical_date, datetime.now(UTC))

    @property
    def has_days(self) -> bool:
        return "business_date" in self.context.get("params", {})

    @property
    def known_days(self) -> Days | None:
        """For reporting: None if the DAG does not run by day, or if this run was given wrong days."""
        with suppress(Refused):
            return self.days if self.has_days else None
        return None

    @property
    def may_reuse(self) -> bool:
        """The runs of a backfill share builds and audits. A retried or cleared task always does its work."""
        return self.is_a("backfill") and self.context["ti"].try_number == 1

    def flag(self, name: str) -> bool:
        return bool(self.context["params"].get(name))

    def is_a(self, run_type: str) -> bool:
        return bool(self.context["dag_run"].run_type == run_type)

    def require_first_run(self, source: Source) -> None:
        """Whoever adds a source looks its file over before anything is copied. A demo's needs no review."""
        demo = find_demo(self.site.settings.home)
        if not self.is_a("scheduled") or (demo and demo.source == source.name):
            return
        with self.site.warehouse() as db:
            if not coverage(db, source.name).loaded:
                days = self.known_days or Days(self.site.settings.start_date, self.site.settings.start_date)
                self.summary = f"{source.name} is new, and is not read until:  {days.command(source.name)}"
                raise AirflowSkipException(self.summary)

    def tell_outcome(self) -> None:
        self.summary = redact(str(self.summary))
        print(self.summary)
        self.context["ti"].xcom_push(OUTCOME, {"summary": self.summary, "exit_code": self.exit_code})

    def note(self, markdown: str) -> None:
        """At the top of the run's page, below whatever a person has written there."""
        with suppress(psycopg.OperationalError, DaybookError):
            self.context["ti"].update_dagrun_note(run_notes.with_own_part(self._read_note(), markdown))

    def stop(self, why: str, exit_code: int) -> None:
        """Say why the run goes no further, also at the top of its page."""
        self.summary = redact(why)
        self.exit_code = exit_code
        self.note(run_notes.saying(self._stopped_here, self.summary))

    def add_to_note(self, markdown: str) -> None:
        self.note(f"{run_notes.own_part(self._read_note())}\n\n{markdown}")

    def take_back_stop(self) -> None:
        """What an earlier try of this task said no longer holds."""
        if self.context["ti"].try_number > 1 and run_notes.own_part(self._read_note()).startswith(self._stopped_here):
            self.note("")

    def _read_note(self) -> str | None:
        return airflow_tables.run_note(self.site, self.dag_id, self.context["ti"].run_id)

    @property
    def _stopped_here(self) -> str:
        return f"stopped at `{self.context['ti'].task_id}`."

    @contextmanager
    def changes(self, up_to: int | None = None) -> Iterator[Changes]:
        """What was published since this task last left this block without an error; at first, everything.

        `up_to` is the id of the last publication to take.
        """
        ti = self.context["ti"]
        is_mapped = ti.map_index is not None and ti.map_index >= 0
        route = deliveries.task_route(self.dag_id, f"{ti.task_id}[{ti.map_index}]" if is_mapped else ti.task_id)
        contract = contract_of(self.site, self.dag_id)
        with self.site.warehouse() as db:
            changes = following.changes_for(self.site, db, route, contract.tables if contract else [], up_to)
        yield changes
        with self.site.warehouse() as db:
            following.mark_handled(db, route, changes)


@contextmanager
def current_run() -> Iterator[Run]:
    """Report how the block ends. A DaybookError fails the task at once; anything else is retried."""
    run = Run(open_site(), get_current_context())
    started = time.monotonic()
    try:
        run.take_back_stop()
        yield run
    except AirflowSkipException:
        raise
    except DaybookError as error:
        run.stop(str(error), error.exit_code)
        raise AirflowFailException(run.summary) from error
    except NotYet as error:
        run.stop(str(error), FAILED)
        raise
    except Exception as error:
        run.stop(f"{type(error).__name__}: {error}", FAILED)
        raise
    finally:
        run.tell_outcome()
        _record(run, time.monotonic() - started)


def _record(run: Run, seconds: float) -> None:
    """For the health page. A warehouse that is down has already failed the task, and must not hide why."""
    ti = run.context["ti"]
    attempt = attempts.Attempt(ti.dag_id, ti.run_id, ti.task_id, datetime.now(UTC), seconds, run.exit_code, run.summary)
    with suppress(psycopg.OperationalError, DaybookError), run.site.warehouse() as db:
        attempts.add(db, attempt, run.known_days)

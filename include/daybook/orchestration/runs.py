"""What every task shares: its conventions, its way to the services, and how it reports."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from textwrap import indent
from typing import Any

import psycopg
from airflow.sdk import Connection, get_current_context
from airflow.sdk._shared.secrets_masker import redact
from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException
from psycopg.types.range import Range

from daybook.days import Days, days_of_run
from daybook.errors import DaybookError, NoConnection, NotYet, Refused
from daybook.site import Site, as_url

OUTCOME = "outcome"


def connection_url(connection: str) -> str:
    try:
        return as_url(Connection.get(connection))
    except AirflowNotFoundException:
        raise NoConnection(connection) from None


@dataclass
class Run:
    """The task's view of its run. `daybook run` prints the summary, and exits with the code."""

    site: Site
    context: Any
    summary: str = ""
    exit_code: int = 0

    @property
    def days(self) -> Days:
        logical_date = self.context["dag_run"].logical_date
        return days_of_run(self.site.settings, self.context["params"], logical_date, self.context["ti"].start_date)

    @property
    def may_reuse(self) -> bool:
        """The runs of a backfill share builds and audits. A retried or cleared task always does its work."""
        return self.is_a("backfill") and self.context["ti"].try_number == 1

    def flag(self, name: str) -> bool:
        return bool(self.context["params"].get(name))

    def is_a(self, run_type: str) -> bool:
        return bool(self.context["dag_run"].run_type == run_type)

    def note(self, markdown: str) -> None:
        self.context["ti"].update_dagrun_note(markdown[:1000])

    def stop(self, why: str, exit_code: int) -> None:
        """Say why the run goes no further, also at the top of its page."""
        self.summary, self.exit_code = redact(why), exit_code
        self.note(indent(self.summary, "    "))


@contextmanager
def current_run() -> Iterator[Run]:
    """Report how the block ends. Bad data and bad params fail the task at once; anything else is retried."""
    run = Run(Site(url_of=connection_url), get_current_context())
    started = time.monotonic()
    try:
        yield run
    except DaybookError as error:
        run.stop(str(error), error.exit_code)
        raise AirflowFailException(run.summary) from error
    except Exception as error:
        run.stop(str(error) if isinstance(error, NotYet) else f"{type(error).__name__}: {error}", 1)
        raise
    finally:
        print(run.summary)
        run.context["ti"].xcom_push(OUTCOME, {"summary": run.summary, "exit_code": run.exit_code})
        _record(run, time.monotonic() - started)


def _record(run: Run, seconds: float) -> None:
    """For the health page. A warehouse that is down has already failed the task, and must not hide why."""
    ti, days = run.context["ti"], None
    with suppress(Refused):
        days = Range(run.days.first, run.days.last, "[]") if "business_date" in run.context["params"] else None
    with suppress(psycopg.OperationalError, DaybookError), run.site.warehouse() as db:
        db.execute(
            "insert into daybook.attempts values (%s, %s, %s, %s, now(), %s, %s, %s)",
            [ti.dag_id, ti.run_id, ti.task_id, days, seconds, run.exit_code, run.summary],
        )

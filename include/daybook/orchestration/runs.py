"""What every task shares: its conventions, its way to the services, and how it reports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from textwrap import indent
from typing import Any

from airflow.sdk import Connection, Param, get_current_context
from airflow.sdk._shared.secrets_masker import redact
from airflow.sdk.exceptions import AirflowFailException, AirflowNotFoundException

from daybook.days import Days, days_of_run
from daybook.errors import DaybookError, NotYet
from daybook.orchestration.timetable import BackfillsLast
from daybook.settings import Settings
from daybook.site import Site

OUTCOME = "outcome"

DAY_PARAMS = {
    "business_date": Param(
        None, type=["null", "string"], format="date", description="The day. Overrides the logical date."
    ),
    "end_date": Param(None, type=["null", "string"], format="date", description="The last day of a range, included."),
    "reextract": Param(False, type="boolean", description="Read the source again, also for days that are published."),
    "full_refresh": Param(False, type="boolean", description="Rebuild every model from raw."),
}


def dag_defaults(settings: Settings) -> dict[str, Any]:
    return {
        "catchup": False,
        "max_active_runs": 1,
        "default_args": {
            "owner": "data",
            "execution_timeout": timedelta(hours=2),
            "retries": 4,
            "retry_delay": timedelta(seconds=settings.retry_seconds),
            "retry_exponential_backoff": 2,
            "max_retry_delay": timedelta(minutes=10),
            "weight_rule": BackfillsLast(),
        },
    }


def connection_url(connection: str) -> str:
    try:
        return str(Connection.get(connection).get_uri())
    except AirflowNotFoundException:
        raise DaybookError(f"Airflow has no Connection {connection!r}. Add it under Admin, Connections.") from None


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
    try:
        yield run
    except DaybookError as error:
        run.stop(str(error), error.exit_code)
        raise AirflowFailException(run.summary) from None
    except Exception as error:
        run.stop(str(error) if isinstance(error, NotYet) else f"{type(error).__name__}: {error}", 1)
        raise
    finally:
        print(run.summary)
        run.context["ti"].xcom_push(OUTCOME, {"summary": run.summary, "exit_code": run.exit_code})

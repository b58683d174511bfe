"""The tasks that work in the warehouse. Stages are imported when they run, so that parsing a DAG file stays quick."""

from contextlib import suppress
from typing import Any

import psycopg
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import get_current_context, task
from airflow.sdk.exceptions import AirflowSkipException

from daybook.core.errors import HELD, DaybookError, NotYet
from daybook.ledger import attempts, locks, publications
from daybook.operations import run_notes
from daybook.operations.airflow_api import DONE, THE_REST
from daybook.orchestration import assets
from daybook.orchestration.alerting import WAREHOUSE, recover
from daybook.orchestration.announcing import ANNOUNCES, announce
from daybook.orchestration.connections import open_site
from daybook.orchestration.runs import Run, current_run


@task
def load() -> None:
    """Append all that has landed to raw."""
    from daybook.load import loading

    with current_run() as run:
        run.summary = loading.load(run.site, run.source)


@task
def verify() -> None:
    """Compare patched models with a rebuild. The tasks after this one run only if there is something to mend."""
    from daybook.operations import verify

    with current_run() as run:
        compared = verify.verify(run.site, [])
        run.summary = verify.summary(compared)
        if not any(each.differs for each in compared):
            raise AirflowSkipException(run.summary)


@task
def audit() -> None:
    """Judge all that is built and not yet published."""
    from daybook.operations import gate

    with current_run() as run:
        outcome = gate.audit(run.site, run.may_reuse, run.source)
        # The next task says what is held, and why.
        run.summary = "held" if outcome.is_held else outcome.summary


def publish() -> Any:
    """The task `publish`, and what follows it if the run has failed: other tables may have passed all the same."""
    first = _publish.override(outlets=[assets.PUBLISHED, *assets.for_the_catalog()])()
    # Airflow takes a run's state from its last tasks. Without `done`, the success of the other would hide the failure.
    first >> [_publish_the_rest(), EmptyOperator(task_id=DONE)]
    return first


@task(task_id="publish", **ANNOUNCES)
def _publish() -> None:
    """Show readers all that has passed, then tell downstream."""
    from daybook.operations import gate

    with current_run() as run:
        outcome = gate.publish(run.site, run.source)
        run.summary = outcome.summary
        if outcome.is_held:
            run.stop(outcome.summary, HELD)
        else:
            _note_what_was_done(run)
        announce(run)
        recover(run, WAREHOUSE)


def _note_what_was_done(run: Run) -> None:
    with run.site.warehouse() as db:
        said = attempts.summaries(db, run.dag_id, run.context["ti"].run_id)
    read = [f"Read: {said[task_id]}" for task_id in ("extract", "compare") if task_id in said]
    headline = f"ran {days}." if (days := run.known_days) else "done."
    run.note(run_notes.saying(headline, "\n".join([*read, f"Published: {run.summary}"])))


@task(task_id=THE_REST, trigger_rule="one_failed", **ANNOUNCES)
def _publish_the_rest() -> None:
    """Publish and announce what the failure does not keep back. A task that fails can emit no Asset event."""
    from daybook.operations import gate

    # Not through current_run: the run's note and its exit code belong to the task that failed.
    run = Run(open_site(), get_current_context())
    with suppress(DaybookError, NotYet, psycopg.OperationalError):
        with locks.locked(run.site, "publish") as db:
            following = publications.next_id(db)
            with suppress(DaybookError, NotYet):
                gate.let_through(run.site, db, run.source)
            made = publications.with_id(db, following)
        if made:
            run.summary = f"publication {following}: {made.summary}\n`daybook status` shows what is kept back."
            run.add_to_note(run_notes.saying("The rest was published.", run.summary))
        announce(run)
        run.tell_outcome()

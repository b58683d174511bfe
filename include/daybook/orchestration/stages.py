"""The tasks that work in the warehouse. Stages are imported when they run, so that parsing a DAG file stays quick."""

from airflow.sdk import task

from daybook.core.errors import HELD
from daybook.orchestration.alerting import WAREHOUSE, recover
from daybook.orchestration.announcing import ANNOUNCES, announce
from daybook.orchestration.runs import current_run


@task
def load() -> None:
    """Append all that has landed to raw."""
    from daybook.load import loading

    with current_run() as run:
        run.summary = loading.load(run.site)


@task
def audit() -> None:
    """Judge all that is built and not yet published."""
    from daybook.operations import gate

    with current_run() as run:
        run.summary = gate.audit(run.site, run.may_reuse).summary


@task(**ANNOUNCES)
def publish() -> None:
    """Show readers the build that passed, then tell downstream."""
    from daybook.operations import gate

    with current_run() as run:
        outcome = gate.publish(run.site)
        run.summary = outcome.summary
        if outcome.is_held:
            run.stop(outcome.summary, HELD)
        announce(run)
        recover(run, WAREHOUSE)

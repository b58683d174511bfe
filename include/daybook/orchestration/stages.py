"""The tasks that work in the warehouse. Stages are imported when they run, so that parsing a DAG file stays quick."""

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException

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

"""The tasks that work in the warehouse. Stages are imported when they run, so that parsing a DAG file stays quick."""

from airflow.sdk import task

from daybook.errors import HELD
from daybook.orchestration.alerting import WAREHOUSE, recover
from daybook.orchestration.announcing import ANNOUNCES, announce
from daybook.orchestration.runs import current_run
from daybook.orchestration.transform import Transform
from daybook.settings import Settings


@task
def load() -> None:
    """Append all that has landed to raw."""
    from daybook import load

    with current_run() as run:
        run.summary = load.load(run.site)


def transform(settings: Settings, has_days: bool = True) -> Transform:
    return Transform(settings=settings, has_days=has_days, task_id="transform")


@task
def audit() -> None:
    """Judge all that is built and not yet published."""
    from daybook.audit import gate

    with current_run() as run:
        run.summary = gate.audit(run.site, run.may_reuse).summary


@task(**ANNOUNCES)
def publish() -> None:
    """Show readers the build that passed, then tell downstream."""
    from daybook.publish import publication

    with current_run() as run:
        verdict = publication.publish(run.site)
        run.summary = verdict.summary
        if verdict.is_held:
            run.stop(verdict.summary, HELD)
        announce(run)
        recover(run, WAREHOUSE)

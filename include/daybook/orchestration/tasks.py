"""One task a stage. Stages are imported when they run, so that parsing a DAG file stays quick."""

from typing import Any

from airflow.sdk import task

from daybook import ledger
from daybook.days import ONE_DAY, Days, ranges, with_missed
from daybook.errors import HELD
from daybook.orchestration import assets
from daybook.orchestration.runs import Run, connection_url, current_run
from daybook.orchestration.transform import Transform
from daybook.pools import SOURCE_READS, WAREHOUSE
from daybook.settings import Settings
from daybook.site import Site


@task(pool=SOURCE_READS)
def extract(source: str) -> None:
    """Land the run's days in the lake."""
    from daybook.extract import daily

    with current_run() as run:
        days, is_scheduled = run.days, run.is_a("scheduled")
        if is_scheduled:
            days = _catch_up(run, source, days)
        spec = run.site.sources[source]
        run.summary += daily.extract(run.site, spec, days, reextract=run.flag("reextract"), is_scheduled=is_scheduled)


def _catch_up(run: Run, source: str, days: Days) -> Days:
    settings = run.site.settings
    with run.site.warehouse() as db:
        landed = ledger.loaded_days(db, source)
    days = with_missed(settings, days, landed)
    for gap in ranges(day for day in Days(settings.start_date, days.first - ONE_DAY) if day not in landed):
        run.summary += f"{gap} is too far back to catch up with. Run:  {gap.command} --source {source}\n"
    return days


@task(pool=SOURCE_READS)
def compare(source: str) -> None:
    """Land a repair or a tombstone for each row on which the source and raw disagree."""
    from daybook.extract.reconcile import reconcile

    with current_run() as run:
        run.summary = reconcile(run.site, run.site.sources[source])


@task(pool=WAREHOUSE)
def load() -> None:
    """Append all that has landed to raw."""
    from daybook import load

    with current_run() as run:
        run.summary = load.load(run.site)


def transform(settings: Settings, has_days: bool = True) -> Transform:
    return Transform(settings=settings, has_days=has_days, task_id="transform", pool=WAREHOUSE)


@task(pool=WAREHOUSE)
def audit() -> None:
    """Judge all that is built and not yet published."""
    from daybook.audit import gate

    with current_run() as run:
        run.summary = gate.audit(run.site).summary


def _mark_announced(context: Any) -> None:
    """Airflow calls this once it has stored the task's Asset events. A crash before then means announcing again."""
    from daybook.publish import announcements

    events = context["outlet_events"][assets.PUBLISHED].asset_alias_events
    if publications := {each for event in events for each in event.extra["publications"]}:
        with Site(url_of=connection_url).warehouse() as db:
            announcements.mark_announced(db, sorted(publications))


def announce(run: Run) -> None:
    """Emit an event for each table of each publication that downstream has not heard of."""
    from daybook.publish import announcements

    with run.site.warehouse() as db:
        for table, publications in announcements.unannounced(db).items():
            run.context["outlet_events"][assets.PUBLISHED].add(assets.asset(table), {"publications": publications})


ANNOUNCES = {"outlets": [assets.PUBLISHED], "on_success_callback": _mark_announced}


@task(pool=WAREHOUSE, **ANNOUNCES)
def publish() -> None:
    """Show readers the build that passed, then tell downstream."""
    from daybook.publish import publication

    with current_run() as run:
        verdict = publication.publish(run.site)
        run.summary = verdict.summary
        if verdict.is_held:
            run.stop(verdict.summary, HELD)
        announce(run)

"""The tasks that read a source."""

from dataclasses import asdict
from datetime import date
from typing import Any

from airflow.sdk import task

from daybook import ledger
from daybook.days import ONE_DAY, Days, ranges, with_missed
from daybook.errors import Blocked
from daybook.orchestration.runs import Run, current_run
from daybook.sources import Source

MAX_FILES = 1024  # Airflow's limit on mapped tasks


def extract_tasks(source: Source, after: list[Any]) -> Any:
    """The task `extract`. For dropped files, a task a file comes before it."""
    landed = extract(source.name)
    if source.kind == "files":
        files = list_files(source.name)
        after >> files
        after = [read_file.partial(source=source.name).expand(file=files)]
    for each in after:
        each >> landed
    return landed


@task
def extract(source: str) -> None:
    """Land the run's days in the lake."""
    from daybook.extract import daily

    with current_run() as run:
        spec, is_scheduled = run.site.sources[source], run.is_a("scheduled")
        days, unready, gaps = _catch_up(run, spec) if is_scheduled else (run.days, set(), [])
        run.summary = daily.extract(
            run.site, spec, days, reextract=run.flag("reextract"), is_scheduled=is_scheduled, leave=unready
        )
        run.summary += "".join(
            f"\n{gap} is too far back to catch up with. Run:  {gap.command} --source {source}" for gap in gaps
        )


def _catch_up(run: Run, source: Source) -> tuple[Days, set[date], list[Days]]:
    """A scheduled run's days with those missed lately, which of them are still not ready, and the older gaps."""
    from daybook.readiness import first_unready

    site = run.site
    with site.warehouse() as db:
        landed = ledger.loaded_days(db, source.name)
    days = with_missed(site.settings, run.days, landed)
    needed = [each for each in source.inputs.values() if not each.optional]
    missed = Days(days.first, run.days.first - ONE_DAY)
    unready = {day for day in missed if any(first_unready(site, source, each, [day]) for each in needed)}
    return (
        days,
        unready,
        ranges(day for day in Days(site.settings.start_date, days.first - ONE_DAY) if day not in landed),
    )


@task
def list_files(source: str) -> list[dict[str, str]]:
    """The files of the run's days."""
    from daybook.extract import daily, drops

    with current_run() as run:
        spec = run.site.sources[source]
        days = daily.days_to_read(run.site, spec, list(run.days), run.flag("reextract"))
        by_day = (
            files for table in spec.tables.values() for files in drops.list_files(run.site, spec, table, days).values()
        )
        found = [asdict(file) for files in by_day for file in files]
        if len(found) > MAX_FILES:
            raise Blocked(
                f"{run.days} has {len(found):,} files, and a run takes {MAX_FILES:,}. Run fewer days at once."
            )
        run.summary = f"{len(found):,} files"
        return found


@task
def read_file(source: str, file: dict[str, str]) -> None:
    """Check one file, and convert it for `extract`."""
    from daybook.extract import drops

    with current_run() as run:
        run.summary = drops.stage(run.site, run.site.sources[source], drops.File(**file))


@task
def compare(source: str) -> None:
    """Land whatever the source now holds and raw does not."""
    from daybook.extract.reconcile import reconcile

    with current_run() as run:
        run.summary = reconcile(run.site, run.site.sources[source])

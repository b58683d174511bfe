"""The tasks that read a source."""

from dataclasses import asdict
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Any

from airflow.sdk import task
from airflow.sdk.exceptions import AirflowSkipException

from daybook.core.contracts import PARAMS
from daybook.core.days import ONE_DAY, Days, gaps, with_missed
from daybook.core.errors import Blocked, Refused
from daybook.core.site import Site
from daybook.core.sources import FileSource, Source
from daybook.ledger.coverage import coverage
from daybook.orchestration.alerting import recover
from daybook.orchestration.runs import Run, current_run
from daybook.orchestration.waiting import wait_for_inputs

if TYPE_CHECKING:
    from daybook.extract.files.extractor import FileExtractor

MAX_FILES = 1024  # Airflow's limit on mapped tasks
# An optional input's task may be skipped, and so is the task for each file when there is no file.
DESPITE_SKIPS = "none_failed"
# What a run's conf may hold. Daybook's own commands pass the last two.
CONF = {*PARAMS, "rebuild", "adds_no_day"}


def extract_days(source: Source) -> Any:
    """The task `extract`, after a wait for each of the source's inputs, and a task for each of its files."""
    before: list[Any] = wait_for_inputs(source)
    if source.has_file_tasks:
        files = list_files(source.name)
        before >> files
        before = [read_file.partial(source=source.name).expand(file=files)]
    landed = extract(source.name)
    for each in before:
        each >> landed
    return landed


@task(trigger_rule=DESPITE_SKIPS)
def extract(source: str) -> None:
    """Land the run's days in the lake."""
    from daybook.extract import daily

    with current_run() as run:
        run.require_first_run(run.site.sources[source])
        if unknown := run.context["params"].keys() - CONF - set(run.context["dag"].params):
            raise Refused(f"The run's conf has `{min(unknown)}`, which is none of: {', '.join(PARAMS)}.")
        if run.is_a("scheduled"):
            run.summary = _extract_with_missed_days(run, run.site.sources[source])
        else:
            run.summary = daily.extract(run.site, run.site.sources[source], run.days, reextract=run.flag("reextract"))


@task(task_id="extract")
def extract_today(source: str) -> None:
    """Land what is new today. If there is nothing, the rest of the run is skipped."""
    from daybook.extract import daily
    from daybook.operations import refreshes

    with current_run() as run:
        run.require_first_run(run.site.sources[source])
        run.summary = daily.extract_today(run.site, run.site.sources[source])
        if not refreshes.has_work(run.site, source, is_by_hand=not run.is_a("scheduled")):
            recover(run)
            run.summary = f"nothing new: {run.summary}"
            raise AirflowSkipException(run.summary)


def _extract_with_missed_days(run: Run, source: Source) -> str:
    from daybook.extract import daily

    site = run.site
    with site.warehouse() as db:
        loaded = coverage(db, source.name).loaded
    days = with_missed(site.settings, run.days, loaded)
    unready = [day for day in Days(days.first, run.days.first - ONE_DAY) if not _is_ready(site, source, day)]
    summary = daily.extract(site, source, days, reextract=run.flag("reextract"), is_scheduled=True, leave=unready)
    for gap in gaps(site.settings, loaded, until=days.first - ONE_DAY):
        summary += f"\n{gap} is too far back to catch up with. Run:  {gap.command(source.name)}"
    return summary


def _is_ready(site: Site, source: Source, day: date) -> bool:
    from daybook.operations.readiness import first_unready

    needed = [each for each in source.inputs.values() if not each.optional]
    return not any(first_unready(site, source, each, [day]) for each in needed)


@task(trigger_rule=DESPITE_SKIPS)
def list_files(source: str) -> list[dict[str, str]]:
    """The files of the run's days."""
    from daybook.extract import daily

    with current_run() as run:
        run.require_first_run(run.site.sources[source])
        days = daily.days_to_read(run.site, run.site.sources[source], list(run.days), run.flag("reextract"))
        files = _file_extractor(run.site, source).list_files(days)
        if len(files) > MAX_FILES:
            raise Blocked(
                f"{run.days} has {len(files):,} files, and a run takes {MAX_FILES:,}. Run fewer days at once."
            )
        run.summary = f"{len(files):,} files"
        return [asdict(file) for file in files]


@task
def read_file(source: str, file: dict[str, str]) -> None:
    """Check one file, and convert it for `extract`."""
    from daybook.extract.files.drops import File

    with current_run() as run:
        run.summary = _file_extractor(run.site, source).stage(File(**file))


def _file_extractor(site: Site, name: str) -> "FileExtractor":
    from daybook.extract.files.extractor import FileExtractor

    source = site.sources[name]
    assert isinstance(source, FileSource)
    return FileExtractor(site, source)


@task
def compare(source: str) -> None:
    """Mend what the lake has lost. Then land whatever the source now holds and raw does not."""
    from daybook.extract.reconcile import reconcile
    from daybook.operations.lake_check import check_and_mend

    with current_run() as run:
        mended = check_and_mend(run.site, run.site.sources[source], datetime.now(UTC))
        run.summary = "\n".join(filter(None, [reconcile(run.site, run.site.sources[source]), mended]))

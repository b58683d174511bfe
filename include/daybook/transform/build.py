"""One build of the private models, over every load so far."""

from collections.abc import Sequence
from dataclasses import dataclass

from daybook.core.days import Days
from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, loads, locks, publications
from daybook.ledger.builds import Build, Logic
from daybook.ledger.coverage import latest_day
from daybook.transform import dbt, digests, places, published_names, report, run_dates
from daybook.transform.calls import Caller
from daybook.transform.manifest_internals import Project
from daybook.transform.stateful import StatefulRun
from daybook.warehouse import access

# Past this many new rows, and this share of all rows, rebuilding is faster than patching.
BULK_ROWS = 50_000
BULK_SHARE = 0.2


@dataclass(frozen=True)
class Request:
    """What a run asks of the build."""

    # None for a run with no days of its own.
    days: Days | None = None
    full_refresh: bool = False
    # The stateful models that are to start afresh.
    rebuild: Sequence[str] = ()
    # Whether a build that already covers every load will do.
    reuse: bool = False
    is_restore: bool = False


def transform(site: Site, request: Request | None = None, builder: dbt.Builder = dbt.build_in_process) -> str:
    """Returns each model's result as Markdown."""
    with locks.locked(site, "transform") as db:
        return build(site, db, request or Request(), builder)


def build(site: Site, db: Connection, request: Request, builder: dbt.Builder = dbt.build_in_process) -> str:
    """`transform`, for a caller whose connection holds the lock."""
    settings = site.settings
    mark = loads.last_load(db)
    ground = digests.ground(settings, [access.prepare_raw(db, table) for table in site.tables])
    logic = digests.logic(settings, ground)
    last = builds.last_build(db)
    if _is_built(site, request, last, mark, logic):
        return f"built already, up to load {mark}"

    # What a stopped build wrote is unchecked, so stateful models are taken back, and get its days again.
    rewind = last is not None and (not last.is_finished or last.verdict in ("blocked", "held"))
    days_to_add = {*(request.days or ()), *(builds.unpublished_days(db) if rewind else ())}
    run_days = request.days or _days_of_dayless_run(site, db, mark)
    build_id = builds.start(db, mark, logic, request.days)
    caller = Caller(site, db, build_id, _environment(site, db, request, build_id, ground), builder)
    project = caller.parse(run_days, write_manifest=not (last and last.is_finished and last.logic == logic))
    published_names.remember(project.published_by_file())
    _require_stateful(project, request.rebuild)
    places.follow_moves(db, project)

    stateful = StatefulRun(
        caller,
        days=[] if request.is_restore else sorted(days_to_add),
        rebuild=list(request.rebuild),
        full_refresh=request.full_refresh,
        is_restore=request.is_restore,
    )
    stateful.start(project, rewind or request.is_restore)
    stateful.run_day_by_day(project, run_days)
    stateful.prepare_last_call(project)
    has_seeds = last and last.is_finished and last.logic.project_digest == logic.project_digest
    is_skipped = has_seeds and not request.full_refresh and places.all_exist(db, project.seeds)
    results = caller.build(project, run_days, ["--exclude-resource-type=seed"] if is_skipped else [])

    models = [parsed.model for parsed in project.models]
    warnings = report.warnings(db, site, project, results) + caller.stale_sources(project, run_days)
    builds.finish(db, build_id, models, warnings)
    return report.as_markdown(db, project, results, request.days, mark)


def _is_built(site: Site, request: Request, last: Build | None, mark: int, logic: Logic) -> bool:
    if not (request.reuse and last and last.is_finished) or request.full_refresh or request.rebuild:
        return False
    return (last.mark, last.logic) == (mark, logic) and not run_dates.are_read_in(site.settings.dbt_project)


def _days_of_dayless_run(site: Site, db: Connection, mark: int) -> Days:
    """So that a reconciliation does not move a figure that is "as of" the run's day."""
    day = latest_day(db, mark) or site.settings.start_date
    return builds.latest_days(db) or Days(day, day)


def _environment(site: Site, db: Connection, request: Request, build_id: int, ground: str) -> dict[str, str]:
    """What Daybook's macros read. As `--vars`, a new value would make dbt parse the whole project again."""
    published = publications.published_mark(db)
    new = loads.rows_loaded(db, after=published)
    is_bulk = new >= BULK_ROWS and new >= loads.rows_loaded(db) * BULK_SHARE
    return dbt.production_environment(site) | {
        "DAYBOOK_EPOCH": str(build_id),
        "DAYBOOK_GROUND": ground,
        "DAYBOOK_PUBLISHED_MARK": str(published),
        "DAYBOOK_PATCH": "" if request.full_refresh or is_bulk else "yes",
    }


def _require_stateful(project: Project, names: Sequence[str]) -> None:
    incremental = [
        each for each in project.models if each.model.kind == "stateful" and each.node_id.startswith("model.")
    ]
    known = sorted(parsed.name for parsed in incremental)
    if unknown := set(names) - set(known):
        choices = ", ".join(known) or "none"
        raise Refused(f"{min(unknown)} is no stateful incremental model, so it needs no rebuild. Those are: {choices}.")

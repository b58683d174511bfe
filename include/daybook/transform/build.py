"""One build of the private models, over every load so far."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from daybook.core import postgres
from daybook.core.days import Days
from daybook.core.errors import KeptBack, Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, deployed, findings, loads, locks
from daybook.ledger.builds import Build
from daybook.ledger.coverage import coverage, latest_day
from daybook.ledger.gates import Gates
from daybook.transform import dbt, digests, failures, guards, parsing, places, published_names, reach, report
from daybook.transform.calls import Caller
from daybook.transform.manifest_internals import Project
from daybook.transform.node_internals import Parsed
from daybook.transform.results import faults_of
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
    # Whose run this is. By default, every source's.
    source: str | None = None
    full_refresh: bool = False
    # The stateful models that are to start afresh.
    rebuild: Sequence[str] = ()
    # Whether a build that already covers every load will do.
    reuse: bool = False
    is_restore: bool = False


def transform(site: Site, request: Request | None = None, builder: dbt.Builder = dbt.build_in_process) -> str:
    """Returns each model's result as Markdown. Raises KeptBack, once the rest is built, if a model of the run fails."""
    request = request or Request()
    with locks.locked(site, "transform") as db:
        results = build(site, db, request, builder)
        require_no_broken_model(site, db, request.source)
    return results


def require_no_broken_model(site: Site, db: Connection, source: str | None = None) -> None:
    last = builds.last_build(db)
    if broken := Gates(last.models if last else {}, site.sources, findings.broken(db)).about(source):
        raise KeptBack("\n".join([*(each.message for each in broken), failures.MEND]))


def build(site: Site, db: Connection, request: Request, builder: dbt.Builder = dbt.build_in_process) -> str:
    """`transform`, for a caller whose connection holds the lock."""
    mark = loads.last_load(db)
    loads.set_start_date(db, site.settings.start_date)
    ground = digests.ground(site.settings, [(table, access.prepare_raw(db, table)) for table in site.tables])
    logic = digests.logic(site.settings, ground)
    last = builds.last_build(db)
    is_same_project = bool(last and last.is_finished and last.logic == logic)
    if last and is_same_project and _will_do(site, last, request, mark):
        return f"built already, up to load {mark}"

    run_days = request.days or _days_of_dayless_run(site, db, mark)
    if request.rebuild:
        _require_stateful(site, request.rebuild, run_days)
    first_tick = builds.last_tick(db)
    build_id = builds.start(db, mark, logic, request.days)
    caller = Caller(site, db, build_id, _environment(site, db, request, build_id, ground), builder)
    project = caller.parse(run_days, write_manifest=not is_same_project)
    published_names.remember(project.published_by_file())
    places.follow_moves(db, project)

    stateful = StatefulRun(caller, _days_to_add(site, db, request, last), request.is_restore)
    stateful.start(project, afresh=[parsed for parsed in project.stateful if _starts_afresh(parsed, request)])
    stateful.run_day_by_day(project, run_days)
    _keep_other_sources_days(site, db, project, request, but=stateful.fed_by(project))
    may_leave_out = is_same_project and not (request.full_refresh or request.is_restore)
    within = reach.find(site, db, project, last if may_leave_out else None, first_tick)
    results = [] if within.is_nothing else stateful.call(project, run_days, within.flags(project))

    warnings = report.warnings(site, project, results) + stateful.warnings(project, last.mark if last else 0)
    warnings += caller.stale_sources(project, run_days) + report.unread_sources(site, db, project)
    faults = faults_of(site, db, project, results, within.left_out)
    with db.transaction():
        reach.note(site, db, project, within, results)
        models = [parsed.model for parsed in project.models]
        builds.finish(db, build_id, models, warnings, faults.failed_tests, faults.unbuilt)
        findings.forget(db, findings.BROKEN)
        findings.add(db, faults.broken)
        _note_for_previews(site, db, project, run_days, is_same_project)
    return report.as_markdown(db, project, results, within.left_out, request.days, mark, first_tick)


def _note_for_previews(site: Site, db: Connection, project: Project, days: Days, is_same_project: bool) -> None:
    if is_same_project:
        deployed.set_days(db, days)
        return
    marts = [parsed.model.short_name for parsed in project.models if parsed.model.is_mart]
    ground = digests.unseen_by_dbt(site.settings)
    deployed.save(db, deployed.Deployed(dbt.manifest_file().read_bytes(), ground, days, marts))


def _will_do(site: Site, last: Build, request: Request, mark: int) -> bool:
    """Whether the last build is what this one would be, whatever its days."""
    if not request.reuse or request.full_refresh or request.rebuild or last.mark != mark or last.unbuilt:
        return False
    has_state = any(model.kind == "stateful" for model in last.models.values())
    return not (has_state or guards.days_matter_in(site.settings.dbt_project))


def _days_of_dayless_run(site: Site, db: Connection, mark: int) -> Days:
    """So that a reconciliation does not move a figure that is "as of" the run's day."""
    day = latest_day(db, mark) or site.settings.start_date
    return builds.latest_days(db) or Days(day, day)


def _keep_other_sources_days(site: Site, db: Connection, project: Project, request: Request, but: set[str]) -> None:
    """A run of one source's old day must not move a figure back that is "as of" another source's latest."""
    if len(site.sources) == 1 or (request.days and not request.source):
        return
    for parsed in project.models:
        sources = {table.source for table in site.tables if table.raw_name in parsed.model.inputs}
        is_dated = parsed.reads_days and parsed.model.kind in ("plain", "patched") and parsed.node_id not in but
        if is_dated and not (request.days and request.source in sources):
            days = [day for source in sources for day in coverage(db, source).loaded]
            if days:
                project.fix_day(parsed, max(days))


def _days_to_add(site: Site, db: Connection, request: Request, last: Build | None) -> dict[str, set[date]]:
    """By source: the run's own days, and the missed ones that a scheduled run has caught up with."""
    days: dict[str, set[date]] = {source: set() for source in site.sources}
    for source in [request.source] if request.source else site.sources:
        days[source].update(request.days or ())
    for batch in loads.batches_between(db, last.mark if last else 0, loads.last_load(db)):
        if batch.is_scheduled and batch.day and batch.source in days:
            days[batch.source].add(batch.day)
    return days


def _environment(site: Site, db: Connection, request: Request, build_id: int, ground: str) -> dict[str, str]:
    """What Daybook's macros read. As `--vars`, a new value would make dbt parse the whole project again."""
    last = builds.last_finished_build(db)
    new = loads.rows_loaded(db, after=last.mark if last else 0)
    is_bulk = new >= BULK_ROWS and new >= loads.rows_loaded(db) * BULK_SHARE
    return dbt.production_environment(site) | {
        "PGOPTIONS": postgres.options(db),
        "DAYBOOK_EPOCH": str(build_id),
        "DAYBOOK_GROUND": ground,
        "DAYBOOK_PATCH": "" if request.full_refresh or is_bulk else "yes",
    }


def _starts_afresh(parsed: Parsed, request: Request) -> bool:
    return parsed.name in request.rebuild or (request.full_refresh and parsed.allows_refresh)


def _require_stateful(site: Site, names: Sequence[str], days: Days) -> None:
    """Before the build starts, so that a slip of the pen leaves nothing unfinished."""
    manifest = dbt.result_of(parsing.parse(site.settings, dbt.production_environment(site), days))
    known = sorted(parsed.name for parsed in Project(manifest, site.settings).stateful if not parsed.is_snapshot)
    if unknown := set(names) - set(known):
        choices = ", ".join(known) or "none"
        raise Refused(f"{min(unknown)} is no stateful incremental model, so it needs no rebuild. Those are: {choices}.")

"""The health page: the ledger at a glance."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from daybook.core.contracts import required_contract
from daybook.core.days import Days
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.ledger import attempts, builds, decisions, findings, incidents, loads
from daybook.ledger.coverage import coverage
from daybook.ledger.gates import Gates
from daybook.operations import data_docs
from daybook.operations.alerts.raising import fresh_by
from daybook.operations.status import FailingCheck, Freshness, OpenHold, read_status
from daybook.web.pages import TEMPLATES, render_page

WEEKS = 52
POINTS = 28
FAILURES = 5
DECISIONS = 20


@dataclass(frozen=True)
class SourceHealth:
    """One source's section of the page."""

    name: str
    calendar: list[tuple[date, str]]
    due: date
    deadline: datetime | None
    freshness: str
    volumes: list[tuple[date, int]]
    run_times: list[tuple[date, float]]


def render(site: Site, now: datetime) -> bytes:
    status = read_status(site, now)
    documented = site.reports.etags(data_docs.PREFIX) if status.failing_checks or status.holds else {}

    def data_docs_of(check: FailingCheck | OpenHold) -> str | None:
        path = data_docs.page_path(check.source, check.table, check.check)
        return path if path in documented else None

    with site.warehouse() as db:
        return render_page(
            TEMPLATES / "health.html",
            now=now.astimezone(site.settings.timezone),
            environment=site.settings.environment,
            status=status,
            sources=[
                _source(site, db, each, status.sources[each.name].freshness, now) for each in site.sources.values()
            ],
            incidents=incidents.open_incidents(db),
            failures=attempts.latest_failures(db, FAILURES),
            decisions=decisions.history(db)[::-1][:DECISIONS],
            revoked=decisions.revocations(db),
            data_docs_of=data_docs_of,
            seconds="{:.1f} s".format,
        )


def _source(site: Site, db: Connection, source: Source, freshness: Freshness, now: datetime) -> SourceHealth:
    deadline = fresh_by(site.settings, required_contract(site, source.daily_dag), freshness.due_day)
    if freshness.is_fresh:
        word = "fresh"
    elif deadline and now > deadline:
        word = "late"
    else:
        word = "due"
    return SourceHealth(
        name=source.name,
        calendar=_calendar(site, db, source, freshness.due_day),
        due=freshness.due_day,
        deadline=deadline,
        freshness=word,
        volumes=loads.daily_volumes(db, source.name, POINTS),
        run_times=attempts.run_times(db, source.daily_dag, POINTS),
    )


def _calendar(site: Site, db: Connection, source: Source, due: date) -> list[tuple[date, str]]:
    """Each day's state, from a Monday on."""
    settings = site.settings
    days = coverage(db, source.name)
    failed = attempts.failed_days(db, source.daily_dag)
    at_the_gate = _state_at_the_gate(site, db, source)

    def state(day: date) -> str:
        if day in days.settled:
            return "published"
        if day in days.loaded:
            return at_the_gate
        if any(day in each for each in failed):
            return "failed"
        return "missing" if settings.start_date <= day <= due else "none"

    # With idle schedules the days of interest may lie years back.
    last = max(days.loaded) if days.loaded and not settings.schedules else max({due, *days.loaded})
    first = max(settings.start_date, last - timedelta(weeks=WEEKS))
    monday = first - timedelta(days=first.weekday())
    return [(day, state(day)) for day in Days(monday, last)]


def _state_at_the_gate(site: Site, db: Connection, source: Source) -> str:
    build = builds.last_build(db)
    gates = Gates(build.models if build else {}, site.sources, findings.shutting_the_gate(db))
    severities = {finding.severity for finding in gates.about(source.name)}
    if "block" in severities or (build and build.error):
        return "blocked"
    return "held" if severities else "waiting"

"""The health page: the ledger at a glance."""

from dataclasses import dataclass
from datetime import date, datetime

from daybook.core.contracts import required_contract
from daybook.core.errors import FAILED, HELD
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.ledger import attempts, builds, decisions, findings, incidents, loads
from daybook.ledger.attempts import Attempt
from daybook.ledger.findings import BROKEN, Finding
from daybook.ledger.gates import Gates
from daybook.operations import decisions as deciding
from daybook.operations import freshness
from daybook.operations.alerts.raising import fresh_by
from daybook.operations.status import Freshness, read_status
from daybook.web import calendar
from daybook.web.calendar import Month
from daybook.web.pages import TEMPLATES, render_page

POINTS = 28
FAILURES = 5
DECISIONS = 20


@dataclass(frozen=True)
class SourceHealth:
    """One source's section of the page."""

    name: str
    dag_id: str
    months: list[Month]
    due: date
    deadline: datetime | None
    freshness: str
    volumes: list[tuple[date, int]]
    run_times: list[tuple[date, float]]


@dataclass(frozen=True)
class Block:
    """A check that blocks. `target` is its table as a decision names it, if its rows can be decided on."""

    finding: Finding
    target: str | None
    can_quarantine: bool
    run: Attempt | None


def render(site: Site, now: datetime) -> bytes:
    status = read_status(site, now)
    with site.warehouse() as db:
        return render_page(
            TEMPLATES / "health.html",
            now=now.astimezone(site.settings.timezone),
            environment=site.settings.environment,
            status=status,
            sources=[
                _source(site, db, each, status.sources[each.name].freshness, now) for each in site.sources.values()
            ],
            blocks=_blocks(site, db),
            failed_run=attempts.latest_with(db, FAILED),
            held_run=attempts.latest_with(db, HELD),
            tables=freshness.of_tables(site, db),
            incidents=incidents.open_incidents(db),
            failures=[(each, _is_mended(site, db, each)) for each in attempts.latest_failures(db, FAILURES)],
            decisions=decisions.history(db)[::-1][:DECISIONS],
            revoked=decisions.revocations(db),
            seconds="{:.1f} s".format,
        )


def _blocks(site: Site, db: Connection) -> list[Block]:
    build = builds.last_finished_build(db)
    gates = Gates(build.models if build else {}, site.sources, findings.shutting_the_gate(db))
    blocks = []
    for finding in (each for each in gates.findings if each.severity == "block" and each.check_name != BROKEN):
        model = gates.models.get(finding.model or "")
        dags = [dag for source in gates.sources_of(finding) for dag in site.sources[source].dag_ids]
        target = deciding.target_name(site, finding) if finding.keys else None
        can_quarantine = not model or model.can_be_filtered
        blocks.append(Block(finding, target, can_quarantine, attempts.latest_with(db, FAILED, dags)))
    return blocks


def _is_mended(site: Site, db: Connection, failure: Attempt) -> bool:
    """A task after `extract` works on all that waits, so it is mended by any later run of that source."""
    source = site.source_of_dag(failure.dag_id)
    if source and failure.task_id in attempts.SHARED_TASKS:
        return attempts.has_passed_since(db, failure, site.sources[source].dag_ids, for_any_day=True)
    return attempts.has_passed_since(db, failure, [failure.dag_id], for_any_day=False)


def _source(site: Site, db: Connection, source: Source, fresh: Freshness, now: datetime) -> SourceHealth:
    deadline = fresh_by(site.settings, required_contract(site, source.daily_dag), fresh.due_day)
    if fresh.is_fresh:
        word = "fresh"
    elif deadline and now > deadline:
        word = "late"
    else:
        word = "due"
    return SourceHealth(
        name=source.name,
        dag_id=source.daily_dag,
        months=calendar.months(site, db, source, fresh.due_day),
        due=fresh.due_day,
        deadline=deadline,
        freshness=word,
        volumes=sorted(loads.daily_volumes(db, source.name, POINTS)),
        run_times=sorted(attempts.run_times(db, source.daily_dag, POINTS)),
    )

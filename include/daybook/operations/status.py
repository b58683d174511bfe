"""The state of the platform, from the ledger. The fields' names are those of `daybook status --json`."""

from dataclasses import dataclass
from datetime import date, datetime

from daybook.core.days import Days, gaps, last_due, ranges
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, findings, holds, incidents, kept_back, locks, publications
from daybook.ledger.coverage import coverage, published_up_to
from daybook.ledger.findings import BROKEN, Finding
from daybook.operations import held_logs

IDLE = "Schedules are idle, so nothing runs on a clock. Start them:  DAYBOOK_SCHEDULES=true daybook up"


@dataclass(frozen=True)
class Freshness:
    """Whether the day that should be published by now is."""

    latest_day: date | None
    due_day: date
    is_fresh: bool


@dataclass(frozen=True)
class SourceStatus:
    """One source's days: those that readers see, those at the gate, and those that no run has loaded."""

    published: list[Days]
    waiting: list[Days]
    gaps: list[Days]
    freshness: Freshness
    # When the day that readers see only in part was last read.
    open_day_read_at: datetime | None
    # How much of its log the source keeps for `capture: log`.
    held_log_megabytes: float | None


@dataclass(frozen=True)
class LastPublication:
    """Its number and its time."""

    id: int
    at: datetime


@dataclass(frozen=True)
class FailingCheck:
    """A check that blocks or warns."""

    check: str
    source: str
    table: str
    message: str
    next_step: str


@dataclass(frozen=True)
class OpenHold:
    """A hold that waits for `daybook approve`."""

    id: int
    check: str
    source: str
    table: str
    message: str
    since: datetime


@dataclass(frozen=True)
class KeptTable:
    """A published table that readers see as it was, and the failures that keep it so."""

    table: str
    since: datetime
    by: list[str]


@dataclass(frozen=True)
class OpenAlert:
    """An incident that has not recovered."""

    title: str
    day: date | None
    since: datetime


@dataclass(frozen=True)
class Status:
    """All of it, as of one instant."""

    schedules: bool
    sources: dict[str, SourceStatus]
    publication: LastPublication | None
    build_error: str | None
    build_warnings: list[str]
    kept_back: list[KeptTable]
    failing_checks: list[FailingCheck]
    warnings: list[FailingCheck]
    holds: list[OpenHold]
    alerts: list[OpenAlert]
    lock: locks.Holder | None


def read_status(site: Site, now: datetime) -> Status:
    with site.warehouse() as db, db.transaction():
        db.execute("set transaction isolation level repeatable read")
        publication = publications.last_publication(db)
        build = builds.last_build(db)
        found = findings.latest(db)
        return Status(
            schedules=site.settings.schedules,
            sources={name: _source(site, db, name, now) for name in site.sources},
            publication=LastPublication(publication.publication_id, publication.published_at) if publication else None,
            build_error=(build and build.error) or "\n".join(each.message for each in findings.broken(db)) or None,
            kept_back=[
                KeptTable(each.table_name, each.since, each.causes)
                for each in kept_back.by_model(db).values()
                if each.table_name and each.causes
            ],
            build_warnings=build.warnings if build else [],
            failing_checks=[_failing(each) for each in found if each.severity == "block" and each.check_name != BROKEN],
            warnings=[_failing(each) for each in found if each.severity in ("alert", "warn")],
            holds=[
                OpenHold(hold.hold_id, hold.check_name, hold.source, hold.table_name, hold.message, hold.opened_at)
                for hold in holds.open_holds(db)
            ],
            alerts=[OpenAlert(each.title, each.day, each.opened_at) for each in incidents.open_incidents(db)],
            lock=locks.holder(db),
        )


def _source(site: Site, db: Connection, name: str, now: datetime) -> SourceStatus:
    settings = site.settings
    days = coverage(db, name)
    due = last_due(settings, now)
    return SourceStatus(
        published=ranges(days.published),
        waiting=ranges(days.waiting),
        gaps=gaps(settings, days.loaded, until=max({due, *days.published})),
        freshness=Freshness(
            latest_day=max(days.published, default=None),
            due_day=due,
            is_fresh=due in days.published or due < settings.start_date,
        ),
        open_day_read_at=published_up_to(db, name),
        held_log_megabytes=held_logs.megabytes(site, db, site.sources[name]),
    )


def _failing(finding: Finding) -> FailingCheck:
    return FailingCheck(finding.check_name, finding.source, finding.table_name, finding.message, finding.next_step)

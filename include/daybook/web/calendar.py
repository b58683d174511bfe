"""Each day's state, by month."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from daybook.core.days import Days
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.ledger import attempts, builds, findings
from daybook.ledger.coverage import coverage
from daybook.ledger.gates import Gates

REACH = timedelta(weeks=52)


@dataclass(frozen=True)
class Month:
    """From its first day on."""

    first: date
    days: list[tuple[date, str]]


def months(site: Site, db: Connection, source: Source, due: date) -> list[Month]:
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
    first = max(settings.start_date, last - REACH).replace(day=1)
    by_month = groupby(Days(first, last), lambda day: day.replace(day=1))
    return [Month(start, [(day, state(day)) for day in month]) for start, month in by_month]


def _state_at_the_gate(site: Site, db: Connection, source: Source) -> str:
    build = builds.last_build(db)
    gates = Gates(build.models if build else {}, site.sources, findings.shutting_the_gate(db))
    severities = {finding.severity for finding in gates.about(source.name)}
    if "block" in severities or (build and build.error):
        return "blocked"
    return "held" if severities else "waiting"

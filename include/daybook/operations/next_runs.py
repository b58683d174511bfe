"""The run that has to follow a decision or a rollback. Only a task can publish and tell downstream."""

from typing import Any

from daybook.core.days import Days
from daybook.core.site import Site
from daybook.ledger import builds
from daybook.ledger.coverage import coverage
from daybook.ledger.decisions import Proposal

# The watchdog's conf after a rollback.
ANNOUNCING = {"announce_now": True}


def source_of(site: Site, decision: Proposal) -> str:
    """For a decision on a model: one that it reads."""
    if decision.source in site.sources:
        return decision.source
    with site.warehouse() as db:
        build = builds.last_finished_build(db)
    model = build.by_table.get(decision.table_name) if build else None
    return min((model.sources if model else set()) & site.sources.keys() or site.sources)


def latest_day(site: Site, source: str) -> Days:
    with site.warehouse() as db:
        day = max(coverage(db, source).loaded, default=site.settings.start_date)
    return Days(day, day)


def publishing(site: Site, source: str) -> dict[str, Any]:
    """The conf of a daily run that only publishes what is waiting."""
    return latest_day(site, source).as_params() | {"adds_no_day": True}

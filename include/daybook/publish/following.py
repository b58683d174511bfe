"""What has changed since a follower of publications last looked. An Asset event is only its wake-up."""

from dataclasses import dataclass
from datetime import date

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, deliveries, publications
from daybook.ledger.coverage import coverage


@dataclass(frozen=True)
class Changes:
    """What some consecutive publications changed, taken together."""

    publication_ids: list[int]
    tables: list[str]
    # The days that are new or whose rows changed, oldest first.
    days: list[date]
    # Every day that readers see after these publications, by source.
    published_days: dict[str, list[date]]


def changes_for(site: Site, db: Connection, route: str, followed: list[str], up_to: int | None = None) -> Changes:
    """The publications that a follower has yet to handle. `followed` are the tables that it says it reads."""
    owed = publications.between(db, deliveries.position(db, route), up_to)
    if not owed:
        return Changes([], [], [], {source: [] for source in site.sources})
    published = {source: sorted(coverage(db, source, owed[-1].mark_of(source)).published) for source in site.sources}
    tables = {table for publication in owed for table in publication.tables}
    days = {day for publication in owed for day in publication.days}
    # A change to a table with no day column may bear on any day.
    if _undated_tables(db) & tables & set(followed):
        days.update(*published.values())
    return Changes([publication.publication_id for publication in owed], sorted(tables), sorted(days), published)


def mark_handled(db: Connection, route: str, changes: Changes) -> None:
    if changes.publication_ids:
        deliveries.advance(db, route, changes.publication_ids[-1])


def _undated_tables(db: Connection) -> set[str]:
    build = builds.last_finished_build(db)
    return {name for name, model in build.marts.items() if not model.day_column} if build else set()

"""How fresh each published table is."""

from dataclasses import dataclass
from datetime import date, datetime
from functools import cache

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, kept_back, publications, published_tables
from daybook.ledger.coverage import coverage
from daybook.ledger.kept_back import KeptBack


@dataclass(frozen=True)
class TableFreshness:
    """`latest_day` is the last day that the table has of all its sources."""

    table: str
    latest_day: date | None
    published_at: datetime | None
    kept: KeptBack | None


def of_tables(site: Site, db: Connection) -> list[TableFreshness]:
    @cache
    def latest_day(source: str, mark: int) -> date:
        return max(coverage(db, source, mark).published, default=date.min)

    build = builds.last_finished_build(db)
    marts = build.marts if build else {}
    kept = {each.table_name: each for each in kept_back.by_model(db).values() if each.table_name and each.causes}
    seen = {source: publications.seen_mark(db, source) for source in site.sources}
    times = publications.last_times(db)
    found = []
    published = {builds.short_name(*place) for place in published_tables.known(db)}
    for name in sorted(published | kept.keys()):
        marks = {source: seen[source] for source in seen if name in marts and source in marts[name].sources}
        if name in kept:
            marks = {source: min(mark, kept[name].marks.get(source, 0)) for source, mark in marks.items()}
        day = min((latest_day(source, mark) for source, mark in marks.items()), default=date.min)
        has_days = name in published and day > date.min
        found.append(TableFreshness(name, day if has_days else None, times.get(name), kept.get(name)))
    return found

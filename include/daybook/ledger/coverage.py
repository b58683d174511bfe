"""Which days of a source are loaded, and which of them readers see."""

from dataclasses import dataclass
from datetime import date, datetime

from daybook.core.postgres import Connection, scalar
from daybook.ledger import publications


@dataclass(frozen=True)
class Coverage:
    """The days of one source. Each set lies within the one before it."""

    # Raw holds them, complete.
    loaded: set[date]
    # Readers see them.
    published: set[date]
    # Readers see all that was ever loaded for them, so no later reading waits at the gate.
    settled: set[date]

    @property
    def waiting(self) -> set[date]:
        return self.loaded - self.settled


def coverage(db: Connection, source: str, mark: int | None = None) -> Coverage:
    """As readers see it now, or as they would if that were the source's mark."""
    if mark is None:
        mark = publications.seen_mark(db, source)
    query = """
        select day, min(load_id) as first_load, max(load_id) as last_load
        from daybook.batches
        where source = %s and day is not null and not is_open
        group by day
    """
    days = db.execute(query, [source]).fetchall()
    return Coverage(
        loaded={each.day for each in days},
        published={each.day for each in days if each.first_load <= mark},
        settled={each.day for each in days if each.last_load <= mark},
    )


def new_days(db: Connection, source: str, mark: int) -> set[date]:
    """The days that readers would see for the first time, were the loads up to `mark` published."""
    return coverage(db, source, mark).published - coverage(db, source).published


def latest_day(db: Connection, mark: int) -> date | None:
    """The latest day of any source in the loads up to `mark`."""
    day: date | None = scalar(db, "select max(day) from daybook.batches where load_id <= %s and not is_open", [mark])
    return day


def latest_published_day(db: Connection, source: str | None = None) -> date | None:
    """Of that source, or of any."""
    query = "select max(day) from daybook.days where is_complete and source = coalesce(%s, source)"
    day: date | None = scalar(db, query, [source])
    return day


def published_up_to(db: Connection, source: str) -> datetime | None:
    """When the day that readers see only in part was last read, if there is one."""
    query = """
        select read_at from (select * from daybook.days where source = %s order by day desc limit 1) as latest
        where not is_complete
    """
    read_at: datetime | None = scalar(db, query, [source])
    return read_at

"""Landings that are loaded whole or not at all, because they add to days that other runs may load at any moment.

One source has one such landing at a time, and no load meanwhile. So a load knows that an unfinished one has died, and
passes its batches over for good. The next landing reads those rows again.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime

from daybook.core.postgres import Connection, scalar, scalars
from daybook.core.site import Site

LOCK = "hashtext('daybook landing'), hashtext(%s)"


@contextmanager
def alone(site: Site, source: str) -> Iterator[Connection]:
    """For the length of a landing."""
    with site.warehouse() as db:
        db.execute(f"select pg_advisory_lock({LOCK})", [source])
        yield db


@contextmanager
def at_rest(site: Site, own: str | None) -> Iterator[list[str]]:
    """For the length of a load: the sources that it may take. It waits for its own, or for all if it has none."""
    with site.warehouse() as db:
        for source in [own] if own else sorted(site.sources):
            db.execute(f"select pg_advisory_lock_shared({LOCK})", [source])
        yield [each for each in site.sources if scalar(db, f"select pg_try_advisory_lock_shared({LOCK})", [each])]


def start(db: Connection, source: str, observed_at: datetime, days: Iterable[date]) -> None:
    db.execute("insert into daybook.landings values (%s, %s, %s)", [source, observed_at, list(days)])


def finish(db: Connection, source: str, observed_at: datetime, has_landed: bool) -> None:
    action = "update daybook.landings set is_finished = true" if has_landed else "delete from daybook.landings"
    db.execute(f"{action} where (source, observed_at) = (%s, %s)", [source, observed_at])


def are_waiting(db: Connection, source: str) -> bool:
    """Whether the lake has rows that raw lacks."""
    return bool(scalar(db, "select true from daybook.landings where source = %s and is_finished", [source]))


def dead(db: Connection, source: str) -> set[datetime]:
    return set(scalars(db, "select observed_at from daybook.landings where source = %s and not is_finished", [source]))


def days_begun(db: Connection, source: str) -> set[date]:
    """Those that have a batch from before their end, or may have."""
    query = """
        select day from daybook.batches where source = %(source)s and is_open
        union select unnest(days) from daybook.landings where source = %(source)s
    """
    return set(scalars(db, query, {"source": source}))


def forget_finished(db: Connection, source: str) -> None:
    db.execute("delete from daybook.landings where source = %s and is_finished", [source])

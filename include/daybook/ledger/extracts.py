"""The extracts whose objects raw may still lack, so that a load need not list the whole lake.

Each is noted before it reads, with the first day that it may write to. It holds a lock until it ends or dies.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date

from daybook.core.postgres import Connection, scalar

LOCKS = "hashtext('daybook extract')"


@contextmanager
def noted(db: Connection, source: str, first_day: date) -> Iterator[int]:
    """Yields its id. After an error it counts as under way until the connection closes."""
    query = f"""
        with noted as (insert into daybook.extracts (source, first_day) values (%s, %s) returning extract_id)
        select extract_id, pg_advisory_lock({LOCKS}, extract_id) from noted
    """
    extract_id = scalar(db, query, [source, first_day])
    yield extract_id
    db.execute(f"select pg_advisory_unlock({LOCKS}, %s)", [extract_id])


def note_unknown(db: Connection, source: str) -> None:
    """For a restore, after which raw may lack an object of any day."""
    db.execute("insert into daybook.extracts (source, first_day) values (%s, %s)", [source, date.min])


def forget(db: Connection, extract_id: int) -> None:
    """For one that has landed nothing."""
    db.execute("delete from daybook.extracts where extract_id = %s", [extract_id])


def take(db: Connection, source: str) -> date | None:
    """For a load, in its transaction and before it lists: the first day of any, or None if there are none."""
    query = f"""
        with ended as (
            delete from daybook.extracts where source = %(source)s and pg_try_advisory_xact_lock({LOCKS}, extract_id)
        )
        select min(first_day) from daybook.extracts where source = %(source)s
    """
    first_day: date | None = scalar(db, query, {"source": source})
    return first_day


def is_the_only_one(db: Connection, source: str) -> bool:
    """For an extract: whether raw has all that was read of the source before it."""
    return bool(scalar(db, "select count(*) = 1 from daybook.extracts where source = %s", [source]))

"""The warehouse's one lock, the lock that extracts share, and the clock that orders their snapshots."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from daybook.core.postgres import Connection, record, scalar
from daybook.core.site import Site
from daybook.ledger import authority

WAREHOUSE = 0xDA7B00C
EXTRACTS = WAREHOUSE + 1


@dataclass(frozen=True)
class Holder:
    """Who holds the warehouse's lock."""

    holder: str
    since: datetime
    pid: int


@contextmanager
def locked(site: Site, holder: str, may_be_behind: bool = False) -> Iterator[Connection]:
    """A connection that holds the warehouse's lock. Closing it, or dying, frees the lock."""
    with site.warehouse() as db:
        db.execute("select pg_advisory_lock(%s)", [WAREHOUSE])
        if not may_be_behind:
            authority.require_level(site.lake, db)
        # This waits for any model that an earlier holder's dbt is still writing, and stops the rest of them.
        db.execute("update daybook.epoch set epoch = epoch + 1, holder = %s, since = now()", [holder])
        yield db


def lock_transaction(db: Connection) -> None:
    """Hold the warehouse's lock until this transaction ends. This needs no table of the ledger."""
    db.execute("select pg_advisory_xact_lock(%s)", [WAREHOUSE])


def holder(db: Connection) -> Holder | None:
    query = """
        select holder, since, pid
        from daybook.epoch, pg_locks join pg_database on pg_database.oid = database
        where locktype = 'advisory' and objid = %s and objsubid = 1 and granted and datname = current_database()
    """
    return record(db, Holder, query, [WAREHOUSE])


@contextmanager
def extracting(site: Site) -> Iterator[Connection]:
    """A connection for the length of an extract. An erasure waits until it has closed."""
    with site.warehouse() as db:
        # The record may be one whose transaction is about to commit. Taking the lock settles that.
        if authority.unknown_records(site.lake, db):
            with locked(site, "extract"):
                pass
        db.execute("select pg_advisory_lock_shared(%s)", [EXTRACTS])
        yield db
        site.lake.sync()


def wait_for_extracts(site: Site) -> None:
    """Wait for the extracts under way, which may not know of what has just been decided."""
    with site.warehouse() as db:
        db.execute("select pg_advisory_xact_lock(%s)", [EXTRACTS])


def present(db: Connection) -> datetime:
    """The time by the clock of the snapshots."""
    instant: datetime = scalar(db, "select greatest(clock_timestamp(), latest) from daybook.observations")
    return instant


@contextmanager
def observation(site: Site) -> Iterator[datetime]:
    """The time for a snapshot taken inside this block. A later snapshot always gets a later time."""
    query = """
        update daybook.observations set latest = greatest(clock_timestamp(), latest + interval '1 microsecond')
        returning latest
    """
    with site.warehouse() as db, db.transaction():
        yield scalar(db, query).astimezone(UTC)

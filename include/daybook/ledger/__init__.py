"""The ledger: the warehouse's record of what was loaded, built, judged and published, and the lock that guards it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

from daybook.errors import Refused
from daybook.lake import paths
from daybook.postgres import Connection, scalar
from daybook.site import Site

LOCK = 0xDA7B00C
EXTRACTS = LOCK + 1
# The ledger itself; what readers see; and the old and new form of each row rebuilt since the last publication.
SCHEMAS = ("daybook", "analytics", "changes")


def migrate(db: Connection) -> None:
    """Apply the numbered migrations that this warehouse has not had."""
    scripts = sorted(Path(__file__).with_name("migrations").glob("*.sql"))
    with db.transaction():
        db.execute("select pg_advisory_xact_lock(%s)", [LOCK])
        for schema in SCHEMAS:
            db.execute(f"create schema if not exists {schema}")
        db.execute("create table if not exists daybook.migrations (name text primary key)")
        applied = {row.name for row in db.execute("select name from daybook.migrations")}
        if newer := applied - {script.stem for script in scripts}:
            raise Refused(f"A later Daybook has migrated this warehouse ({max(newer)}). Upgrade this one.")
        for script in scripts:
            if script.stem not in applied:
                db.execute(script.read_bytes())
                db.execute("insert into daybook.migrations values (%s)", [script.stem])


@contextmanager
def locked(site: Site, holder: str) -> Iterator[Connection]:
    """A connection that holds the warehouse's one lock. Closing it, or dying, frees the lock."""
    with site.warehouse() as db:
        db.execute("set statement_timeout = 0; set idle_session_timeout = 0")
        db.execute("select pg_advisory_lock(%s)", [LOCK])
        # This waits for any model that an earlier holder's dbt is still writing, and stops the rest of them.
        db.execute("update daybook.epoch set epoch = epoch + 1, holder = %s, since = now()", [holder])
        yield db


def lock_holder(db: Connection) -> Any:
    return db.execute(
        "select holder, since, pid from daybook.epoch, pg_locks join pg_database on pg_database.oid = database"
        " where locktype = 'advisory' and objid = %s and granted and datname = current_database()",
        [LOCK],
    ).fetchone()


@contextmanager
def observation(db: Connection) -> Iterator[datetime]:
    """The time for a snapshot taken inside this block. A later snapshot always gets a later time."""
    with db.transaction():
        latest = "greatest(clock_timestamp(), latest + interval '1 microsecond')"
        yield scalar(db, f"update daybook.observations set latest = {latest} returning latest").astimezone(UTC)


def next_load(db: Connection) -> int:
    return int(scalar(db, "insert into daybook.loads values (%s) returning load_id", [last_load(db) + 1]))


def last_load(db: Connection) -> int:
    return int(scalar(db, "select coalesce(max(load_id), 0) from daybook.loads"))


def is_lost(site: Site, db: Connection) -> bool:
    """Whether the warehouse is empty although its lake has been published from."""
    return not last_load(db) and bool(site.lake.etags(paths.PUBLICATIONS))


def published_mark(db: Connection) -> int:
    """The highest load that readers see."""
    return int(scalar(db, "select coalesce(max(mark), 0) from daybook.publications"))


def latest_published_day(db: Connection) -> date | None:
    day: date | None = scalar(db, "select max(day) from daybook.batches where load_id <= %s", [published_mark(db)])
    return day


def last_build(db: Connection) -> Any:
    return db.execute("select * from daybook.builds order by build_id desc limit 1").fetchone()


def last_publication(db: Connection) -> Any:
    return db.execute("select * from daybook.publications order by publication_id desc limit 1").fetchone()


def loaded_days(db: Connection, source: str, up_to: int | None = None) -> set[date]:
    """The days that raw holds, or that it held at the load `up_to`."""
    query = "select distinct day from daybook.batches where source = %s and day is not null and load_id <= %s"
    return {row.day for row in db.execute(query, [source, last_load(db) if up_to is None else up_to])}


def published_days(db: Connection, source: str) -> set[date]:
    """The days of which everything that was loaded has been published."""
    query = "select day from daybook.batches where source = %s and day is not null group by 1 having max(load_id) <= %s"
    return {row.day for row in db.execute(query, [source, published_mark(db)])}


def blocking_keys(db: Connection, source: str) -> dict[str, list[str]]:
    """For each table, the keys (as JSON) of the rows that keep the gate shut."""
    keys = defaultdict(list)
    query = (
        "select distinct table_name, unnest(keys) as key from daybook.findings where source = %s"
        " and severity in ('block', 'hold')"
    )
    for row in db.execute(query, [source]):
        keys[row.table_name].append(row.key)
    return keys


def hold_erasures(db: Connection, source: str) -> dict[str, list[str]]:
    """For each table, the keys (as JSON) that are erased. A new erasure waits until this connection has closed."""
    db.execute("set idle_session_timeout = 0")
    db.execute("select pg_advisory_lock_shared(%s)", [EXTRACTS])
    query = (
        "select table_name, array_agg(distinct item::text) from daybook.in_force where kind = 'erase'"
        " and source = %s group by 1"
    )
    return dict(db.execute(query, [source]).fetchall())


def wait_for_extracts(db: Connection) -> None:
    """Wait for the extracts under way, which may not know of the latest erasure."""
    db.execute("select pg_advisory_xact_lock(%s)", [EXTRACTS])

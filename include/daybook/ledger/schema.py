"""The ledger's schema as a whole: its migrations, who may read it, and emptying it for a restore."""

from pathlib import Path

from psycopg.sql import Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import Connection, has_role, names, scalars, sql
from daybook.ledger import locks
from daybook.warehouse import schemas

MIGRATIONS = Path(__file__).with_name("migrations")
READABLE = {
    "reader": ["publications", "days"],
    "analyst": ["publications", "days", "kept_back", "deployed", "decided_rows", "accepted_keys"],
}


def migrate(db: Connection) -> None:
    """Apply the numbered migrations that this warehouse has not had."""
    scripts = sorted(MIGRATIONS.glob("*.sql"))
    with db.transaction():
        locks.lock_transaction(db)
        schemas.create(db)
        db.execute("create schema if not exists daybook")
        db.execute("create table if not exists daybook.migrations (name text primary key)")
        applied = set(scalars(db, "select name from daybook.migrations"))
        if newer := applied - {script.stem for script in scripts}:
            raise Refused(f"A later Daybook has migrated this warehouse ({max(newer)}). Upgrade this one.")
        for script in scripts:
            if script.stem not in applied:
                db.execute(script.read_bytes())
                db.execute("insert into daybook.migrations values (%s)", [script.stem])
        _show_only_what_is_harmless(db)


def _show_only_what_is_harmless(db: Connection) -> None:
    """The other tables name rows by their whole content, personal columns and all."""
    grants = """
        revoke all on all tables in schema daybook from {role};
        grant usage on schema daybook to {role};
        grant select on {tables} to {role}
    """
    for role, tables in READABLE.items():
        if has_role(db, role):
            db.execute(sql(grants, role=Identifier(role), tables=names(tables, "daybook")))


def clear(db: Connection) -> None:
    """Empty all that the lake can give back. Incidents and the history of runs are not there, and stay."""
    db.execute("""
        truncate
            daybook.loads, daybook.objects, daybook.batches, daybook.builds, daybook.models, daybook.findings,
            daybook.holds, daybook.decisions, daybook.decided, daybook.publications, daybook.stateful, daybook.copies,
            daybook.kept_back, daybook.slots, daybook.nodes
    """)

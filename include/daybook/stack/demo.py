"""A demo's database. Run as a module, this keeps it filled, around the clock."""

import time
from datetime import UTC, datetime
from pathlib import Path

from psycopg.sql import Identifier

from daybook.core.extensions import Demo, find_demo
from daybook.core.postgres import connect, sql
from daybook.core.settings import Settings, load_settings
from daybook.core.sources import load_sources
from daybook.stack import databases
from daybook.stack.state import State

# Reads the demo's database, as a user's own read-only role would read theirs.
READING_ROLE = "extractor"
POLL_SECONDS = 20


def active_demo(home: Path) -> Demo | None:
    """The project's demo, as long as the project lists its source."""
    demo = find_demo(home)
    return demo if demo and demo.source in load_sources(home) else None


def owner_url(state: State, demo: Demo) -> str:
    return state.database_url(demo.source, demo.source)


def variable_names(demo: Demo) -> tuple[str, str, str]:
    """Of the owner's URL, of the source's Connection, and of the one that can publish its tables for `capture: log`."""
    name = demo.source.upper()
    return f"DAYBOOK_{name}_URL", f"AIRFLOW_CONN_{name}", f"AIRFLOW_CONN_{name}_OWNER"


def variables(state: State, demo: Demo) -> dict[str, str]:
    urls = owner_url(state, demo), state.database_url(READING_ROLE, demo.source), owner_url(state, demo)
    return dict(zip(variable_names(demo), urls, strict=True))


def create(state: State, demo: Demo) -> None:
    names = {"database": Identifier(demo.source), "role": Identifier(READING_ROLE)}
    databases.create_roles(state, (demo.source, READING_ROLE))
    databases.create_database(state, demo.source, owner=demo.source)
    with databases.superuser(state) as db:
        db.execute(sql("alter role {role} set default_transaction_read_only = on", **names))
        db.execute(sql("alter role {role} replication; alter role {database} replication", **names))
    with connect(owner_url(state, demo)) as db:
        db.execute(sql("grant connect on database {database} to {role}", **names))
        db.execute(sql("alter default privileges grant select on tables to {role}", **names))
        db.execute(sql("alter default privileges grant usage on schemas to {role}", **names))
        demo.create_tables(db)


def fill(state: State, settings: Settings, demo: Demo) -> None:
    with connect(owner_url(state, demo)) as db:
        demo.fill(db, settings, datetime.now(UTC))


def drop(state: State, demo: Demo) -> None:
    """A role that something else has come to depend on stays."""
    with databases.superuser(state) as db:
        db.execute(sql("drop database if exists {name} with (force)", name=Identifier(demo.source)))
        for role in (demo.source, READING_ROLE):
            if not db.execute("select from pg_shdepend where refobjid = to_regrole(%s)", [role]).rowcount:
                db.execute(sql("drop role if exists {role}", role=Identifier(role)))
                state.secrets.pop(role, None)


def keep_filled() -> None:
    while True:
        state = State.load()
        settings = load_settings()
        if state.demo and (demo := active_demo(settings.home)):
            fill(state, settings, demo)
        time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    keep_filled()

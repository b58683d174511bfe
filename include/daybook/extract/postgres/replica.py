"""A replica is only read once it holds all that a run is to cover."""

import time
from datetime import datetime

from daybook.core.errors import NotYet
from daybook.core.postgres import Connection, scalar, sql_file


def has_reached(db: Connection, instant: datetime) -> bool:
    """Whether this server holds every commit made before that instant. A primary always does."""
    return bool(scalar(db, sql_file(__file__, "replica_has_reached.sql", instant=instant)))


def wait_for(db: Connection, source: str, instant: datetime, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not has_reached(db, instant):
        if time.monotonic() >= deadline:
            raise NotYet(
                f"The source {source} is a replica that has not reached {instant}. Check its replication. "
                "If the primary is idle, grant pg_read_all_stats to the reading role, so that Daybook can tell."
            )
        time.sleep(0.5)

"""What `daybook doctor` reports, and its checks of any Postgres server."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from daybook.core.postgres import Connection, scalar

MIN_POSTGRES = 14
POOLER = "A pooler stands in between, which breaks advisory locks and snapshots. Connect to Postgres directly."


@dataclass(frozen=True)
class Problem:
    """Something that would go wrong in a run. An error would stop it, or make its result wrong."""

    severity: Literal["error", "warning"]
    message: str


def postgres_problems(db: Connection) -> Iterator[Problem]:
    if db.info.server_version < MIN_POSTGRES * 10_000:
        yield Problem("error", f"Postgres {MIN_POSTGRES} or later is needed. Upgrade the server.")
    # A pooler makes up the process id that it tells its client.
    if scalar(db, "select pg_backend_pid()") != db.info.backend_pid:
        yield Problem("error", POOLER)

"""The lake is the authority. Its records are created once, and a warehouse that lacks one may do nothing but restore.

A record is written just before its transaction commits, so a crash can leave one of something that never happened.
A rollback writes two.
Each names the turn of the lock in which it was written, by which the next holder knows such a one.
"""

import json
from typing import TYPE_CHECKING

from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, scalar
from daybook.lake import paths
from daybook.ledger import loads, publications

if TYPE_CHECKING:
    from daybook.core.s3 import Store


def turn(db: Connection) -> str:
    """Of the lock's latest holder."""
    return str(scalar(db, "select concat(epoch, ' ', since) from daybook.epoch"))


def unknown_records(lake: "Store", db: Connection) -> list[str]:
    publication = paths.publication_path(publications.next_id(db) - 1)
    decision = paths.decision_path(loads.last_load(db))
    return [*lake.etags(paths.PUBLICATIONS, after=publication), *lake.etags(paths.DECISIONS, after=decision)]


def require_level(lake: "Store", db: Connection) -> None:
    """For a new holder of the lock, before its own turn begins."""
    unknown = unknown_records(lake, db)
    if any(_turn_of(lake, path) != turn(db) for path in unknown):
        raise behind(lake, db)
    for path in unknown:
        lake.delete(path)


def behind(lake: "Store", db: Connection) -> Blocked:
    state = (
        "is behind its lake, as if put back from a backup" if loads.last_load(db) else "is empty, and its lake is not"
    )
    return Blocked(
        f"The warehouse {state}: {lake.url} has publications or decisions that it lacks.\n"
        "Bring back what readers saw, and the decisions behind it:  daybook restore"
    )


def _turn_of(lake: "Store", path: str) -> str | None:
    try:
        written_in: str | None = json.loads(lake.read(path)).get("turn")
    except ValueError:
        return None
    return written_in

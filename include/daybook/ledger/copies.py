"""Where the lake's copy of each published and each stateful table stands.

A trigger forgets the copy of a published table that is written to. So one that was edited by hand is made equal to its
model again, and copied whole.
"""

from dataclasses import asdict, dataclass

from psycopg.types.json import Jsonb

from daybook.core.postgres import Connection
from daybook.warehouse.definitions import Definition

PUBLISHED = "published/"
STATEFUL = "stateful/"


@dataclass(frozen=True)
class Copy:
    """The publications that wrote its files, from the last whole one on, and how many rows have gone since that."""

    files: list[int]
    definition: Definition
    removed: int = 0

    @property
    def publication_id(self) -> int:
        return self.files[-1]


def by_folder(db: Connection) -> dict[str, Copy]:
    rows = db.execute("select * from daybook.copies")
    return {row.folder: Copy(row.files, Definition(**row.definition), row.removed) for row in rows}


def replace(db: Connection, copies: dict[str, Copy]) -> None:
    rows = [(folder, copy.files, Jsonb(asdict(copy.definition)), copy.removed) for folder, copy in copies.items()]
    db.execute("delete from daybook.copies")
    db.cursor().executemany("insert into daybook.copies values (%s, %s, %s, %s)", rows)


def forget(db: Connection, folder: str) -> None:
    db.execute("delete from daybook.copies where folder = %s", [folder])

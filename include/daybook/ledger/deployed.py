"""The dbt project as production last built it, for an analyst's preview, which has no other way to it."""

import zlib
from dataclasses import dataclass
from typing import Any

from psycopg.types.json import Jsonb
from psycopg.types.range import Range

from daybook.core.days import Days
from daybook.core.postgres import Connection


@dataclass(frozen=True)
class Deployed:
    """`ground` is what any model may depend on, though dbt does not count a change to it as a change to the model."""

    manifest: bytes
    ground: dict[str, Any]
    days: Days
    # By their short names.
    marts: list[str]


def save(db: Connection, deployed: Deployed) -> None:
    row = [zlib.compress(deployed.manifest), Jsonb(deployed.ground), _range(deployed.days), deployed.marts]
    db.execute("delete from daybook.deployed")
    db.execute("insert into daybook.deployed values (%s, %s, %s, %s)", row)


def set_days(db: Connection, days: Days) -> None:
    db.execute("update daybook.deployed set days = %s", [_range(days)])


def read(db: Connection) -> Deployed | None:
    query = "select manifest, ground, lower(days) as first, upper(days) - 1 as last, marts from daybook.deployed"
    row = db.execute(query).fetchone()
    return Deployed(zlib.decompress(row.manifest), row.ground, Days(row.first, row.last), row.marts) if row else None


def _range(days: Days) -> Range[Any]:
    return Range(days.first, days.last, "[]")

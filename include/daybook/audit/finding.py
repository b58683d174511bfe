"""What a check reports, and what it is given to look at."""

from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from psycopg.sql import Composable

from daybook.postgres import Connection, scalar, sql
from daybook.sources import Table
from daybook.transform import Model

Severity = Literal["block", "hold", "alert", "warn"]  # "alert" warns, and tells someone


@dataclass(frozen=True)
class Candidate:
    """The loads above `published`, up to `mark`, and the models built from them."""

    db: Connection
    published: int
    mark: int
    models: dict[str, Model]


@dataclass(frozen=True)
class Finding:
    """`keys` are the rows to read again at the source. `items` are what an approval would cover. Both are JSON."""

    check: str
    table: Table
    severity: Severity
    message: str
    next_step: str = ""
    keys: list[str] = field(default_factory=list)
    items: list[str] = field(default_factory=list)
    day: date | None = None


def let_through(table: Table, check: str) -> Composable:
    """The items that people have accepted or approved for one check."""
    return sql(
        "(select item from daybook.in_force where (source, table_name, check_name) = ({source}, {table}, {check}))",
        source=table.source,
        table=table.name,
        check=check,
    )


def is_let_through(db: Connection, table: Table, check: str, item: str) -> bool:
    return bool(scalar(db, sql("select {item}::jsonb in {items}", item=item, items=let_through(table, check))))

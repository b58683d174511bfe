"""How each model, seed and test of dbt's last fared, for as long as the project stays the same."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass

from daybook.core.postgres import Connection, records


@dataclass(frozen=True)
class Visit:
    """The latest time that dbt came to a node."""

    node_id: str
    has_passed: bool
    # Whether the same rows in its parents always give the same result. None until it has first passed.
    is_steady: bool | None


def visits(db: Connection) -> dict[str, Visit]:
    return {visit.node_id: visit for visit in records(db, Visit, "select * from daybook.nodes")}


def save(db: Connection, made: Iterable[Visit]) -> None:
    query = """
        insert into daybook.nodes values (%s, %s, %s)
        on conflict (node_id) do update set has_passed = excluded.has_passed, is_steady = excluded.is_steady
    """
    db.cursor().executemany(query, map(astuple, made))


def forget(db: Connection) -> None:
    """The next build visits every node."""
    db.execute("delete from daybook.nodes")

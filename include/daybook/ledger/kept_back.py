"""The models that a shut gate has kept back, until they are published again."""

from dataclasses import dataclass
from datetime import datetime

from psycopg.types.json import Jsonb

from daybook.core.postgres import Connection, records


@dataclass(frozen=True)
class KeptBack:
    """`table_name` is that of its published table, if it has one."""

    model: str
    table_name: str | None
    since: datetime
    # For each source, the highest load that the model had when it last passed.
    marks: dict[str, int]
    # Empty once it has passed its checks.
    causes: list[str]


def by_model(db: Connection) -> dict[str, KeptBack]:
    return {each.model: each for each in records(db, KeptBack, "select * from daybook.kept_back order by model")}


def update(db: Connection, kept: list[KeptBack]) -> None:
    """Make these the models that have a cause. One that was kept back already keeps its time and its marks."""
    query = """
        insert into daybook.kept_back values (%(model)s, %(table_name)s, %(since)s, %(marks)s, %(causes)s)
        on conflict (model) do update set table_name = excluded.table_name, causes = excluded.causes
    """
    db.execute("update daybook.kept_back set causes = '{}'")
    db.cursor().executemany(query, [vars(each) | {"marks": Jsonb(each.marks)} for each in kept])


def forget_passed(db: Connection) -> None:
    db.execute("delete from daybook.kept_back where causes = '{}'")

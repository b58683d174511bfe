"""How an analyst's build of a model differs from production's."""

from dataclasses import dataclass
from decimal import Decimal

from psycopg.sql import Composed, Identifier

from daybook import pgtypes
from daybook.errors import Refused
from daybook.postgres import Connection, column_types, joined, names, sql, sql_file


@dataclass(frozen=True)
class Difference:
    against: str
    rows: tuple[int, int]
    added: int
    removed: int
    changed: int
    changed_by_column: dict[str, int]
    columns: dict[str, tuple[str | None, str | None]]
    totals: dict[str, tuple[Decimal, Decimal]]


def diff(db: Connection, model: str) -> Difference:
    """Pairs are (production, yours). A model that is not published is held against production's private copy."""
    mine = Identifier(db.info.user, model)
    new = column_types(db, mine)
    key = {row.name: row.key for row in db.execute(sql_file("primary_keys", schema=db.info.user))}.get(model)
    if not key:
        raise Refused(f"Your schema has no table {model} with a unique_key. Build it:  dbt run --select {model}")
    schema = next(
        (each for each in ("analytics", "reports", "staging") if column_types(db, Identifier(each, model))), None
    )
    theirs = Identifier(schema, model) if schema else sql("(select * from {mine} limit 0)", mine=mine)
    old = column_types(db, Identifier(schema, model)) if schema else new
    if not old.keys() >= set(key):
        raise Refused(f"{schema}.{model} lacks your key, {', '.join(key)}, so rows cannot be paired.")

    shared = [column for column in new if column in old and column not in key]
    numbers = [column for column in shared if all(pgtypes.holds("numeric", types[column]) for types in (old, new))]

    def values(side: str, columns: list[str]) -> list[Composed]:
        return [
            sql("{value}::numeric" if each in numbers else "{value}::text", value=Identifier(side, each))
            for each in columns
        ]

    pairs = zip(values("was", shared), values("now", shared), strict=True)
    found = db.execute(
        sql_file(
            "model_difference",
            theirs=theirs,
            mine=mine,
            same_key=sql("({was}) = ({now})", was=joined(values("was", key)), now=joined(values("now", key))),
            was_key=names(key[:1], "was"),
            now_key=names(key[:1], "now"),
            differs=joined(sql("{was} is distinct from {now}", was=was, now=now) for was, now in pairs),
            counts=joined(
                sql("count(*) filter (where is_paired and differs[{n}])", n=n) for n in range(1, len(shared) + 1)
            ),
            numbers=joined(value for side in ("was", "now") for value in values(side, numbers)),
            sums=joined(sql("coalesce(sum(numbers[{n}]), 0)", n=n) for n in range(1, 2 * len(numbers) + 1)),
        )
    ).fetchall()[0]
    return Difference(
        f"{schema}.{model}" if schema else "nothing, as it is new",
        (found.paired + found.removed, found.paired + found.added),
        found.added,
        found.removed,
        found.changed,
        {column: count for column, count in zip(shared, found.counts, strict=True) if count},
        {column: (old.get(column), new.get(column)) for column in old | new if old.get(column) != new.get(column)},
        {
            column: (found.sums[n], found.sums[n + len(numbers)])
            for n, column in enumerate(numbers)
            if not column.endswith("_id")
        },
    )

"""How an analyst's build of a model differs from production's."""

from dataclasses import dataclass
from decimal import Decimal

from psycopg.sql import Composable, Composed, Identifier

from daybook.core import pgtypes
from daybook.core.errors import Refused
from daybook.core.postgres import Connection, cast, column_types, joined, names, sql, sql_file
from daybook.warehouse import definitions, schemas

# Where production's table may be. A model that is not published is held against its private copy.
PRODUCTION = ("analytics", "reports", "staging")


@dataclass(frozen=True)
class Difference:
    """Each pair is (production's, yours)."""

    against: str
    rows: tuple[int, int]
    added: int
    removed: int
    changed: int
    changed_by_column: dict[str, int]
    columns: dict[str, tuple[str | None, str | None]]
    totals: dict[str, tuple[Decimal, Decimal]]


def diff(db: Connection, model: str) -> Difference:
    mine = Identifier(db.info.user, model)
    key = definitions.of(db, mine).key if schemas.exists(db, mine) else []
    if not key:
        raise Refused(f"Your schema has no table {model} with a unique_key. Build it:  dbt run --select {model}")
    new = column_types(db, mine)
    schema = next((each for each in PRODUCTION if column_types(db, Identifier(each, model))), None)
    theirs = Identifier(schema, model) if schema else sql("(select * from {mine} limit 0)", mine=mine)
    old = column_types(db, Identifier(schema, model)) if schema else new
    if not old.keys() >= set(key):
        raise Refused(f"{schema}.{model} lacks your key, {', '.join(key)}, so rows cannot be paired.")

    shared = [column for column in new if column in old and column not in key]
    numbers = [name for name in shared if pgtypes.holds("numeric", old[name]) and pgtypes.holds("numeric", new[name])]
    [found] = db.execute(_comparison(theirs, mine, key, shared, numbers))
    sums = zip(found.sums[: len(numbers)], found.sums[len(numbers) :], strict=True)
    return Difference(
        against=f"{schema}.{model}" if schema else "nothing, as it is new",
        rows=(found.paired + found.removed, found.paired + found.added),
        added=found.added,
        removed=found.removed,
        changed=found.changed,
        changed_by_column={column: count for column, count in zip(shared, found.counts, strict=True) if count},
        columns={name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)},
        totals={column: pair for column, pair in zip(numbers, sums, strict=True) if not column.endswith("_id")},
    )


def _comparison(
    theirs: Composable, mine: Identifier, key: list[str], shared: list[str], numbers: list[str]
) -> Composed:
    def values(side: str, columns: list[str]) -> list[Composed]:
        return [cast(Identifier(side, name), "numeric" if name in numbers else "text") for name in columns]

    both_sides = zip(values("was", shared), values("now", shared), strict=True)
    summed = values("was", numbers) + values("now", numbers)
    return sql_file(
        __file__,
        "model_difference.sql",
        theirs=theirs,
        mine=mine,
        same_key=sql("({was}) = ({now})", was=joined(values("was", key)), now=joined(values("now", key))),
        was_key=names(key[:1], "was"),
        now_key=names(key[:1], "now"),
        differs=joined(sql("{was} is distinct from {now}", was=was, now=now) for was, now in both_sides),
        counts=joined(sql("count(*) filter (where is_paired and differs[{n}])", n=n) for n, _ in enumerate(shared, 1)),
        numbers=joined(summed),
        sums=joined(sql("coalesce(sum(numbers[{n}]), 0)", n=n) for n, _ in enumerate(summed, 1)),
    )

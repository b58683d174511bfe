"""Compares two forms of one table: by row, by total and by day."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from decimal import Decimal

from psycopg.sql import SQL, Composable, Identifier

from daybook.core import pgtypes
from daybook.core.errors import Refused
from daybook.core.postgres import Connection, cast, column_types, joined, sql, sql_file

# Amounts in two currencies have no total.
CURRENCY_COLUMNS = ("currency", "currency_code")


@dataclass(frozen=True)
class Pairing:
    """How rows are paired and summed. Where `day` or `by` is None, an obvious column is taken."""

    key: list[str]
    day: str | None = None
    by: str | None = None
    left_out: Collection[str] = ()


@dataclass(frozen=True)
class Figures:
    """The rows and the sums of one day, or of all, in one group. Each pair is (before, after)."""

    day: str | None
    group: str | None
    rows: tuple[int, int]
    sums: dict[str, tuple[Decimal, Decimal]]


@dataclass(frozen=True)
class Difference:
    """Each pair is (before, after). Without a key, a row that changed counts as removed and added."""

    table: str
    rows: tuple[int, int] = (0, 0)
    added: int = 0
    removed: int = 0
    changed: int = 0
    changed_by_column: dict[str, int] = field(default_factory=dict)
    columns: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    totals: list[Figures] = field(default_factory=list)
    # Only those whose figures differ.
    days: list[Figures] = field(default_factory=list)
    # Such as "new", or why the table was not compared.
    remark: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.removed or self.changed or self.columns or self.remark)


def withheld(table: str) -> Difference:
    return Difference(table, remark="not compared, because your login may not read it")


def compare(db: Connection, table: str, was: Identifier | None, now: Identifier | None, pairing: Pairing) -> Difference:
    """A side is None where there is no such table."""
    either = now or was or Identifier(table)
    old = column_types(db, was or either)
    new = column_types(db, now or either)
    shared = [name for name in new if name in old and name not in pairing.left_out]
    nothing = sql("(select * from {table} limit 0)", table=either)
    sides = was or nothing, now or nothing
    numbers = [name for name in shared if _is_number(old[name]) and _is_number(new[name])]
    key = pairing.key if set(pairing.key) <= set(shared) else []
    values = [name for name in shared if name not in key]

    def comparable(side: str, columns: list[str]) -> list[Composable]:
        return [cast(Identifier(side, name), "numeric" if name in numbers else "text") for name in columns]

    both_sides = zip(comparable("was", values), comparable("now", values), strict=True)
    query = sql_file(
        __file__,
        "paired_rows.sql" if key else "unpaired_rows.sql",
        was=sides[0],
        now=sides[1],
        was_key=joined(comparable("was", key or shared)),
        now_key=joined(comparable("now", key or shared)),
        differs=joined(sql("{was} is distinct from {now}", was=one, now=other) for one, other in both_sides),
        counts=joined(sql("count(*) filter (where is_paired and differs[{n}])", n=n) for n, _ in enumerate(values, 1)),
    )
    [found] = db.execute(query)

    dates = [name for name in shared if old[name] == new[name] == "date"]
    summed = [name for name in numbers if name not in key and name != "id" and not name.endswith("_id")]
    totals, days = _figures(db, sides, summed, _day(pairing, dates), _group(table, pairing, shared))
    return Difference(
        table,
        rows=(found.paired + found.removed, found.paired + found.added),
        added=found.added,
        removed=found.removed,
        changed=found.changed,
        changed_by_column={column: count for column, count in zip(values, found.counts, strict=False) if count},
        columns={name: (old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)},
        totals=totals,
        days=days,
        remark="new" if not was else "no longer published" if not now else "",
    )


def _is_number(type_: str) -> bool:
    return pgtypes.holds("numeric", type_) or type_ in ("real", "double precision")


def _day(pairing: Pairing, dates: list[str]) -> str | None:
    """The declared one, or else a date in the key, or else the first date."""
    return next((name for name in (pairing.day, *pairing.key, *dates) if name in dates), None)


def _group(table: str, pairing: Pairing, columns: list[str]) -> str | None:
    if pairing.by and pairing.by not in columns:
        raise Refused(f"{table} has no column {pairing.by} on both sides. It has: {', '.join(columns)}.")
    return pairing.by or next((name for name in CURRENCY_COLUMNS if name in columns), None)


def _figures(
    db: Connection, sides: tuple[Composable, Composable], summed: list[str], day: str | None, group: str | None
) -> tuple[list[Figures], list[Figures]]:
    """The totals, and the days that differ."""
    query = sql_file(
        __file__,
        "figures.sql",
        was=sides[0],
        now=sides[1],
        day=_label(day),
        group=_label(group),
        numbers=joined(cast(Identifier(name), "numeric") for name in summed),
        sums=joined(sql("coalesce(sum(numbers[{n}]), 0)", n=n) for n, _ in enumerate(summed, 1)),
    )
    zero = (0, [Decimal(0)] * len(summed))
    found: dict[tuple[bool, str, str], list[tuple[int, list[Decimal]]]] = defaultdict(lambda: [zero, zero])
    for row in db.execute(query):
        found[row.is_total, row.day, row.grouped_by][row.side] = (row.row_count, row.sums)

    totals, days = [], []
    for (is_total, label, of_group), (before, after) in found.items():
        sums = dict(zip(summed, zip(before[1], after[1], strict=True), strict=True))
        figures = Figures(label, of_group, (before[0], after[0]), sums)
        if is_total:
            totals.append(figures)
        elif day and before != after:
            days.append(figures)
    return totals, days


def _label(column: str | None) -> Composable:
    return sql("coalesce({column}::text, 'null')", column=Identifier(column)) if column else SQL("null::text")

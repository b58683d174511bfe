"""Shows how tables differ: in full for a terminal, and without any row's values for a pull request."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING

from daybook.cli.support.output import console

if TYPE_CHECKING:
    from daybook.operations.comparing.comparison import Difference, Figures

MARKDOWN_HEAD = [
    "| Table | Rows | Added | Removed | Changed | Columns | Days | Totals |",
    "|---|--:|--:|--:|--:|---|--:|---|",
]


def show_all(differences: Iterable["Difference"], most_days: int | None = None) -> None:
    unchanged = []
    for found in differences:
        if found.is_empty:
            unchanged.append(found.table)
        else:
            show(found.table, found, most_days)
    if unchanged:
        console.print(f"Unchanged: {', '.join(unchanged)}", style="dim")


def show(title: str, found: "Difference", most_days: int | None = None) -> None:
    console.print(f"{title} ({found.remark})" if found.remark else title, style="bold")
    if any(found.rows) or not found.remark:
        console.print(*_lines(found, most_days), sep="\n")


def _lines(found: "Difference", most_days: int | None) -> Iterator[str]:
    before, after = found.rows
    yield f"Rows: {before:,} → {after:,} ({found.added:,} added, {found.removed:,} removed, {found.changed:,} changed)"
    for column, count in found.changed_by_column.items():
        yield f"  {column} changed in {count:,}"
    for column, (old, new) in found.columns.items():
        yield f"Column {column}: {_column_change(old, new)}"

    def of_group(figures: "Figures") -> str:
        return f" ({figures.group})" if len(found.totals) > 1 else ""

    for figures in found.totals:
        for column, pair in figures.sums.items():
            yield f"Total {column}{of_group(figures)}: {_change(*pair)}"
    days = found.days[-most_days:] if most_days else found.days
    if days:
        yield "By day:" if days == found.days else f"By day, the last {len(days)} of {len(found.days):,} lines:"
    for figures in days:
        pairs: dict[str, tuple[Decimal | int, Decimal | int]] = {"rows": figures.rows, **figures.sums}
        changes = [f"{name} {_change(*pair)}" for name, pair in pairs.items() if pair[0] != pair[1]]
        yield f"  {figures.day}{of_group(figures)}: {'; '.join(changes)}"


def _change(before: Decimal | int, after: Decimal | int) -> str:
    if before == after:
        return f"{before:,}, unchanged"
    return f"{before:,} → {after:,} ({after - before:+,})"


def _column_change(old: str | None, new: str | None) -> str:
    if not new:
        return "removed"
    return f"{old} → {new}" if old else f"added, {new}"


def as_markdown(differences: Iterable["Difference"]) -> str:
    rows = [_markdown_row(found) for found in differences if not found.is_empty]
    return "\n".join([*MARKDOWN_HEAD, *rows]) if rows else "No published table changes."


def _markdown_row(found: "Difference") -> str:
    columns = [f"{code(column)} in {count:,}" for column, count in found.changed_by_column.items()]
    columns += [f"{code(column)} {_column_change(*types)}" for column, types in found.columns.items()]
    cells = [
        f"{code(found.table)} ({found.remark})" if found.remark else code(found.table),
        "{:,} → {:,}".format(*found.rows),
        f"{found.added:,}",
        f"{found.removed:,}",
        f"{found.changed:,}",
        ", ".join(columns),
        f"{len({figures.day for figures in found.days}):,}",
        ", ".join(_shares(found)),
    ]
    return f"| {' | '.join(cells)} |"


def _shares(found: "Difference") -> Iterator[str]:
    """A total may be one row's value, and so is a group's name. So each is given only as its change in percent."""
    for column in found.totals[0].sums if found.totals else ():
        moved = [figures.sums[column] for figures in found.totals if len(set(figures.sums[column])) > 1]
        shares = [f"{(after - before) / abs(before):+.2%}" for before, after in moved if before and before.is_finite()]
        if moved:
            yield f"{code(column)} {' / '.join(dict.fromkeys(shares)) or 'changes'}"


def code(name: str) -> str:
    """A name stays text, whatever is in it."""
    plain = " ".join(name.replace("`", "'").split())
    return "`" + plain.replace("|", "\\|") + "`"

"""`daybook diff`"""

import os
import subprocess
import sys
from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.core.errors import DaybookError, Refused
from daybook.core.postgres import connect
from daybook.operations import diff as differences
from daybook.operations.diff import Difference


def diff(
    model: str,
    build: Annotated[bool, typer.Option(help="First build it in your schema, on production's parents.")] = True,
) -> None:
    """Show how your version of a model differs from what is published."""
    if "DAYBOOK_ANALYST_URL" not in os.environ:
        raise Refused("DAYBOOK_ANALYST_URL is not set. Run `make up`, then `source .daybook/env.sh`.")
    if build:
        _build(model)
    with connect(os.environ["DAYBOOK_ANALYST_URL"]) as db:
        _show(model, differences.diff(db, model))


def _build(model: str) -> None:
    dbt = [sys.executable, "-m", "daybook.cli.dbt"]
    result = subprocess.run([*dbt, "run", f"--select={model}", "--defer", "--favor-state", "--quiet"], check=False)
    if result.returncode:
        raise DaybookError(f"dbt could not build {model}.")


def _show(model: str, found: Difference) -> None:
    console.print(f"Your {model} against {found.against}", style="bold")
    rows_before, rows_after = found.rows
    counts = f"{found.added:,} added, {found.removed:,} removed, {found.changed:,} changed"
    console.print(f"Rows: {rows_before:,} → {rows_after:,} ({counts})")
    for column, count in found.changed_by_column.items():
        console.print(f"  {column} changed in {count:,}")
    for column, (old, new) in found.columns.items():
        console.print(f"Column {column}: {_column_change(old, new)}")
    for column, (before, after) in found.totals.items():
        change = f"{before:,}, unchanged" if before == after else f"{before:,} → {after:,} ({after - before:+,})"
        console.print(f"Total {column}: {change}")


def _column_change(old: str | None, new: str | None) -> str:
    if not new:
        return "removed"
    return f"{old} → {new}" if old else f"added, {new}"

"""Commands for analysts."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from daybook.cli.output import console
from daybook.errors import DaybookError, Refused
from daybook.postgres import connect


def diff(
    model: str,
    build: Annotated[bool, typer.Option(help="First build it in your schema, on production's parents.")] = True,
) -> None:
    """Show how your version of a model differs from what is published."""
    from daybook.diff import diff

    if "DAYBOOK_ANALYST_URL" not in os.environ:
        raise Refused("DAYBOOK_ANALYST_URL is not set. Run `make up`, then `source .daybook/env.sh`.")
    command = [
        str(Path(sys.executable).with_name("dbt")),
        "run",
        f"--select={model}",
        "--defer",
        "--favor-state",
        "--quiet",
    ]
    if build and subprocess.run(command, check=False).returncode:
        raise DaybookError(f"dbt could not build {model}.")
    with connect(os.environ["DAYBOOK_ANALYST_URL"]) as db:
        found = diff(db, model)
    console.print(f"Your {model} against {found.against}", style="bold")
    console.print(
        f"Rows: {found.rows[0]:,} → {found.rows[1]:,} ({found.added:,} added, {found.removed:,} "
        f"removed, {found.changed:,} changed)"
    )
    for column, count in found.changed_by_column.items():
        console.print(f"  {column} changed in {count:,}")
    for column, (old, new) in found.columns.items():
        console.print(
            f"Column {column}: " + (f"{old} → {new}" if old and new else f"added, {new}" if new else "removed")
        )
    for column, (before, after) in found.totals.items():
        console.print(
            f"Total {column}: "
            + (f"{before:,} → {after:,} ({after - before:+,})" if before != after else f"{before:,}, unchanged")
        )

"""`daybook status`"""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from textwrap import indent
from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.operations.status import IDLE, SourceStatus, Status, read_status
from daybook.orchestration.connections import open_site

SHOWN_WARNINGS = 20


def status(as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False) -> None:
    """Show published days, gaps, holds, failing checks, freshness and who holds the lock."""
    found = read_status(open_site(), datetime.now(UTC))
    if as_json:
        print(json.dumps(asdict(found), indent=2, default=lambda value: value.isoformat()))
        return
    if not found.sources:
        console.print("There is no source yet. Add one:  daybook source add NAME URL")
    for name, source in found.sources.items():
        _show_source(name, source)
    if found.publication:
        console.print(f"Last publication: {found.publication.id}, at {found.publication.at:%Y-%m-%d %H:%M} UTC")
    if found.lock:
        console.print(f"Lock: held by {found.lock.holder} since {found.lock.since:%H:%M:%S} UTC")
    else:
        console.print("Lock: free")
    if not found.schedules:
        console.print(IDLE, style="yellow")
    _show_troubles(found)


def _show_source(name: str, source: SourceStatus) -> None:
    freshness = "fresh" if source.freshness.is_fresh else f"{source.freshness.due_day} is due"
    console.print(f"{name}: {freshness}", style="bold")
    console.print(f"  Published  {', '.join(map(str, source.published)) or 'nothing yet'}")
    if source.open_day_read_at:
        console.print(f"  Open day   up to {source.open_day_read_at:%Y-%m-%d %H:%M:%S} UTC")
    if source.held_log_megabytes is not None:
        console.print(f"  Log held   {source.held_log_megabytes:,} MB")
    if source.waiting:
        console.print(f"  Waiting    {', '.join(map(str, source.waiting))}")
    for gap in source.gaps:
        console.print(f"  Gap        {gap}    {gap.command(name)}", style="yellow")


def _show_troubles(found: Status) -> None:
    for warning in found.build_warnings:
        console.print(warning, style="yellow")
    if found.build_error:
        console.print(found.build_error, style="red")
    for check in found.failing_checks:
        console.print(f"Blocked: {check.message}", indent(check.next_step, "    "), sep="\n", style="red")
    for hold in found.holds:
        console.print(f'Hold {hold.id}: {hold.message}\n    daybook approve {hold.id} --why "..."', style="yellow")
    for kept in found.kept_back:
        since = f"{kept.since:%Y-%m-%d %H:%M} UTC"
        console.print(f"Kept back: {kept.table}, since {since}, by {' and '.join(kept.by)}", style="yellow")
    for alert in found.alerts:
        about = f"{alert.title}, for {alert.day}" if alert.day else alert.title
        console.print(f"Alert: {about}, since {alert.since:%Y-%m-%d %H:%M} UTC", style="yellow")
    for check in found.warnings[:SHOWN_WARNINGS]:
        console.print(f"Warning: {check.message}", style="dim")

"""Commands that show the state of things."""

import json
import sys
import webbrowser
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from daybook.cli.output import console
from daybook.connections import open_site
from daybook.days import Days, parse_day
from daybook.errors import DaybookError
from daybook.report import paths
from daybook.settings import state_dir
from daybook.site import Site
from daybook.status import read_status


def status(as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False) -> None:
    """Show published days, gaps, holds, failing checks, freshness and who holds the lock."""
    found = read_status(open_site(), datetime.now(UTC))
    if as_json:
        print(json.dumps(found, indent=2, default=lambda value: value.isoformat()))
        return
    for name, source in found["sources"].items():
        _show_source(name, source)
    if publication := found["publication"]:
        console.print(f"Last publication: {publication['id']}, at {publication['at']:%Y-%m-%d %H:%M} UTC")
    lock = found["lock"]
    console.print(f"Lock: held by {lock['holder']} since {lock['since']:%H:%M:%S} UTC" if lock else "Lock: free")
    if found["build_error"]:
        console.print(found["build_error"], style="red")
    for check in found["failing_checks"]:
        console.print(f"Blocked: {check['message']}\n    {check['next_step']}", style="red")
    for hold in found["holds"]:
        console.print(
            f'Hold {hold["id"]}: {hold["message"]}\n    daybook approve {hold["id"]} --why "..."', style="yellow"
        )
    for alert in found["alerts"]:
        console.print(f"Alert: {alert['title']}, since {alert['since']:%Y-%m-%d %H:%M} UTC", style="yellow")
    for check in found["warnings"][:20]:
        console.print(f"Warning: {check['message']}", style="dim")


def _show_source(name: str, source: dict[str, Any]) -> None:
    freshness = source["freshness"]
    is_fresh = freshness["is_fresh"]
    console.print(f"{name}: fresh" if is_fresh else f"{name}: {freshness['due_day']} is due", style="bold")
    console.print(f"  Published  {', '.join(str(Days(**each)) for each in source['published']) or 'nothing yet'}")
    if source["waiting"]:
        console.print(f"  Waiting    {', '.join(str(Days(**each)) for each in source['waiting'])}")
    for gap in (Days(**each) for each in source["gaps"]):
        console.print(f"  Gap        {gap}    {gap.command} --source {name}", style="yellow")


def report(day: Annotated[str | None, typer.Argument(help="By default the latest.")] = None) -> None:
    """Fetch the CFO's report and open it."""
    open_page(fetch_report(open_site(), day))


def health() -> None:
    """Write the health page and open it."""
    from daybook.report.health import render

    site, folder = open_site(), state_dir() / "health"
    store = site.store(site.settings.reports_url)
    pages = {path: store.read(path) for path in store.etags(paths.DATA_DOCS) if ".." not in path}
    for path, page in (pages | {"index.html": render(site, datetime.now(UTC))}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(page)
    open_page(folder / "index.html")


def fetch_report(site: Site, day: str | None = None) -> Path:
    store = site.store(site.settings.reports_url)
    prefix = paths.page_path(parse_day(day, "DAY")) if day else paths.CFO
    pages = [path for path in store.etags(prefix) if path.endswith(".html")]
    if not pages:
        raise DaybookError("There is no such report yet. One follows each publication; see `daybook status`.")
    local = state_dir() / "report.html"
    local.write_bytes(store.read(max(pages)))
    return local


def open_page(page: Path) -> None:
    console.print(page.as_uri())
    if sys.stdout.isatty():
        webbrowser.open(page.as_uri())

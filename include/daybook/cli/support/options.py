"""Arguments and options that several commands take."""

import os
from pathlib import Path
from typing import Annotated

import typer

from daybook.core.errors import Refused
from daybook.core.extensions import find_demo
from daybook.core.settings import home
from daybook.core.site import Site
from daybook.core.sources import Source

SourceName = Annotated[str | None, typer.Option(help="The source. By default the only one, or else the demo's.")]
TableName = Annotated[str, typer.Argument(metavar="TABLE", help="A source table, as TABLE or SOURCE.TABLE.")]
TableOrModel = Annotated[str, typer.Argument(metavar="TABLE", help="A model, or a source's table (SOURCE.TABLE).")]
Keys = Annotated[list[str] | None, typer.Argument(metavar="KEY...", help="Commas go between the parts of a key.")]
Check = Annotated[str | None, typer.Option(help="Take every row that fails this check, in place of keys.")]
Why = Annotated[str, typer.Option(help="The reason, for the record.")]
Preview = Annotated[bool, typer.Option("--dry-run", help="Show what this would cover, and decide nothing.")]
Compose = Annotated[bool, typer.Option("--compose", help="Under Docker Compose, not as local processes.")]


def find_source(site: Site, name: str | None) -> Source:
    sources = site.sources
    if not sources:
        raise Refused("This project has no source yet. Add one:  daybook source add NAME URL")
    if not name and len(sources) == 1:
        [name] = sources
    if not name and (demo := find_demo(site.settings.home)) and demo.source in sources:
        name = demo.source
    if name not in sources:
        problem = f"There is no source {name!r}." if name else "There are several sources."
        raise Refused(f"{problem} Give --source one of: {', '.join(sources)}.")
    return sources[name]


def prefer_this_folder() -> None:
    """Take the project in this folder, also in a shell that has sourced another one's env.sh."""
    if Path("daybook.yml").exists() and home() != Path.cwd().resolve():
        for name in list(os.environ):
            if name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_")):
                del os.environ[name]


def require_project() -> None:
    if not (home() / "daybook.yml").exists():
        raise Refused(f"{home()} has no daybook.yml. Go to your project, or start one:  daybook init DIR")

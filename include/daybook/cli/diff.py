"""`daybook diff`"""

import subprocess
import sys
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from daybook.cli.support import differences
from daybook.cli.support.login import analyst_role, analyst_url
from daybook.cli.support.options import require_project
from daybook.cli.support.output import console
from daybook.core.errors import FAILED, OK, DaybookError
from daybook.core.postgres import connect
from daybook.core.settings import load_settings
from daybook.core.site import Site
from daybook.orchestration.connections import open_site

if TYPE_CHECKING:
    from daybook.operations.comparing.preview import Preview

PREVIEWED_DAYS = 10
VERDICTS = {"block": "Failed", "hold": "Would hold", "alert": "Would alert", "warn": "Warning"}

Model = Annotated[str | None, typer.Argument(help="By default, every changed model and its descendants.")]
Since = Annotated[str | None, typer.Option(metavar="N|TIME", help="Compare what readers saw then with now.")]
By = Annotated[str | None, typer.Option(metavar="COLUMN", help="Give totals for each of its values.")]
Markdown = Annotated[bool, typer.Option("--markdown", help="For a pull request. It holds no value of any row.")]
Build = Annotated[bool, typer.Option(help="First build MODEL in your schema, on production's parents.")]


def diff(
    model: Model = None, since: Since = None, by: By = None, markdown: Markdown = False, build: Build = True
) -> None:
    """Show what your changes would do to the published tables, or what has changed in them since a publication."""
    if since:
        _since(model, since, by, markdown)
    elif model:
        _one_model(model, by, markdown, build)
    else:
        raise typer.Exit(_preview(by, markdown))


def _since(table: str | None, when: str, by: str | None, markdown: bool) -> None:
    from daybook.operations.past import history, since

    site = open_site()
    with site.warehouse() as db:
        then = history.find(site.settings, db, when)
        found = list(since.differences(site, db, history.record_of(site, db, then), table, analyst_role(), by))
    at = then.published_at.astimezone(site.settings.timezone)
    headline = f"Since publication {then.publication_id}, of {at:%Y-%m-%d %H:%M %Z}"
    if markdown:
        console.print(f"### {headline}", differences.as_markdown(found), sep="\n\n")
    elif table:
        differences.show(f"{headline}: {table}", found[0])
    else:
        console.print(headline)
        differences.show_all(found)


def _one_model(model: str, by: str | None, markdown: bool, build: bool) -> None:
    from daybook.operations.comparing import one_model

    url = analyst_url()
    building = [sys.executable, "-m", "daybook.cli.dbt", "run", f"--select={model}", "--defer", "--favor-state"]
    if build and subprocess.run([*building, "--quiet"], stdout=sys.stderr, check=False).returncode:
        raise DaybookError(f"dbt could not build {model}.")
    with connect(url) as db:
        against, found = one_model.diff(db, model, by)
    if markdown:
        console.print(differences.as_markdown([found]))
    else:
        differences.show(f"Your {model} against {against}", found, PREVIEWED_DAYS)


def _preview(by: str | None, markdown: bool) -> int:
    from daybook.operations.comparing.preview import preview

    require_project()
    url = analyst_url()
    # Only a stack knows a start_date that daybook.yml leaves empty, and nothing here needs it.
    site = Site(load_settings(defaults={"start_date": str(date.min)}), url_of=lambda _: url)
    found = preview(site, by)
    if markdown:
        _print_markdown(found)
    else:
        _print_preview(found)
    return FAILED if found.would_block else OK


def _print_preview(found: "Preview") -> None:
    console.print(f"Built: {', '.join(found.built)}" if found.built else "No model was built.")
    for note in found.notes:
        console.print(note, style="yellow")
    differences.show_all(found.differences, PREVIEWED_DAYS)
    for problem in found.problems:
        style = "red" if problem.severity == "block" else "yellow"
        console.print(f"{VERDICTS[problem.severity]}: {problem.headline} {problem.detail}".rstrip(), style=style)
    console.print(_conclusion(found))


def _print_markdown(found: "Preview") -> None:
    built = f"Built: {', '.join(map(differences.code, found.built))}" if found.built else "No model was built."
    problems = "\n".join(f"- **{VERDICTS[problem.severity]}:** {problem.headline}" for problem in found.problems)
    parts = ["### What would change for readers", built, differences.as_markdown(found.differences), problems]
    console.print(*filter(None, [*parts, *found.notes, _conclusion(found)]), sep="\n\n")


def _conclusion(found: "Preview") -> str:
    if found.would_block:
        return "Mend what failed before this goes to production."
    return "Nothing failed." if found.built else "No model differs from production's."

"""`daybook source`"""

import os
from pathlib import Path
from typing import Annotated

import typer
import yaml

from daybook.cli.support.options import find_source
from daybook.cli.support.output import console, step
from daybook.core.config import checking
from daybook.core.errors import Refused
from daybook.core.file_forms import Layout, Spelling
from daybook.core.site import Site
from daybook.core.sources import PostgresSource
from daybook.orchestration.connections import open_site

app = typer.Typer(help="Add and remove sources.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Small letters, digits and _.")]
Url = Annotated[
    str,
    typer.Argument(
        metavar="URL|FILE", help="postgresql:// or mysql://USER:PASSWORD@HOST/DATABASE, or a sample of dropped files."
    ),
]
Folder = Annotated[str | None, typer.Option(help="Where a day's files are dropped, as s3://BUCKET/{day}.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="For a sample: a key such as encoding, decimal or skip."),
]
Schemas = Annotated[list[str] | None, typer.Option(help="Take only this schema. May be repeated.")]
Zone = Annotated[str | None, typer.Option(help="Of its timestamps without a zone. By default the business zone.")]


@app.command()
def add(
    name: Name, url: Url, schema: Schemas = None, timezone: Zone = None, folder: Folder = None, options: Options = None
) -> None:
    """Read a database's catalog or a sample file, and write the source's file and staging models."""
    from daybook.cli.support import follow
    from daybook.operations import logins
    from daybook.operations.onboarding import project_files, sources

    site = open_site()
    airflow = logins.as_this_person()
    project_files.require_source_name(name)
    if name in site.sources:
        remedy = f"Edit {site.sources[name].file}, or:  daybook source remove {name}"
        raise Refused(f"There is a source {name} already. {remedy}")

    in_dbt = project_files.dbt_tables(site.settings.dbt_project, name)
    is_sample = "://" not in url and os.path.isfile(url)  # noqa: PTH113 - a login may be longer than any path
    if schema if is_sample else folder or options:
        raise Refused("--schema goes with a database, and --folder and --set with a sample file.")
    if is_sample:
        survey = sources.survey_sample(site, name, Path(url), folder, site.settings.timezone, *_declared(options or []))
    else:
        survey = sources.survey(name, url, schema or [], in_dbt)
    for choice in survey.choices:
        console.print(f"{choice.origin} → raw_{name}.{choice.name}" if choice.entry else choice.origin, style="bold")
        console.print(*(f"    {note}" for note in choice.notes), sep="\n")
    is_declared = name in project_files.dbt_sources(site.settings.dbt_project)
    source, renamings = sources.add(site, airflow, survey, timezone)
    for renaming in renamings:
        console.print(renaming)
    for table in sorted(in_dbt - source.tables.keys()):
        console.print(f"dbt reads {name}.{table}, which {source.file} does not list. Rename one.", style="yellow")
    with step(f"Parse {source.daily_dag} and {source.reconcile_dag}"):
        _parse_again(site)
        follow.known_dag(airflow, source.daily_dag)
        follow.known_dag(airflow, source.reconcile_dag)
    if isinstance(source, PostgresSource):
        console.print(sources.offer_the_log(url, source))
    login = f" The password is in Airflow's Connection {source.connection}." if survey.login else ""
    models = "; dbt has that source already" if is_declared else f" and dbt_project/models/staging/{name}"
    console.print(
        f"Wrote {source.file}{models}.{login}\n"
        "Nothing is copied until you have run it. "
        f"Look them over, then load the history:  daybook run {site.settings.start_date} LAST_DAY --source {name}"
    )


@app.command()
def remove(name: str) -> None:
    """Remove a source's file, checks, staging models and slot. Its lake objects and raw tables are kept."""
    from daybook.operations.onboarding import sources

    site = open_site()
    sources.remove(site, find_source(site, name))
    _parse_again(site)
    console.print(f"Removed {name}. Its lake objects, raw tables and Connection are kept.")


@app.command()
def purge(name: str) -> None:
    """Remove the columns that its file lists as left_out from the lake and the warehouse, for good."""
    from daybook.cli.support.deciding import finish_erasing
    from daybook.operations.erasure.purge import purge

    site = open_site()
    summary, unreached = purge(site, find_source(site, name))
    console.print(summary)
    raise typer.Exit(finish_erasing(unreached))


def _declared(options: list[str]) -> tuple[Spelling, Layout]:
    """Each value is written as in YAML."""
    with checking("--set"):
        try:
            values = {
                key: yaml.load(value, yaml.CBaseLoader) if value[:1] in "[{" else value
                for key, _, value in (each.partition("=") for each in options)
            }
        except yaml.YAMLError as error:
            raise Refused(f"Fix --set: {error}") from None
        spelling = {key: values.pop(key) for key in list(values) if key in Spelling.model_fields}
        return Spelling.model_validate(spelling), Layout.model_validate(values)


def _parse_again(site: Site) -> None:
    for path in site.settings.home.glob("dags/*.py"):
        path.touch()

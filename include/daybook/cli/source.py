"""`daybook source`"""

from typing import Annotated

import typer

from daybook.cli.support.options import find_source
from daybook.cli.support.output import console, step
from daybook.core.errors import Refused
from daybook.core.site import Site
from daybook.orchestration.connections import open_site

app = typer.Typer(help="Add and remove sources.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="Small letters, digits and _.")]
Url = Annotated[str, typer.Argument(help="postgresql://USER:PASSWORD@HOST/DATABASE, for a role that only reads.")]
Schemas = Annotated[list[str] | None, typer.Option(help="Take only this schema. May be repeated.")]
Zone = Annotated[str | None, typer.Option(help="Of its timestamps without a zone. By default the business zone.")]


@app.command()
def add(name: Name, url: Url, schema: Schemas = None, timezone: Zone = None) -> None:
    """Read a Postgres database's catalog, and write its source file and staging models."""
    from daybook.cli.support import follow
    from daybook.operations.airflow_api import Airflow
    from daybook.operations.onboarding import project_files, sources

    site = open_site()
    airflow = Airflow()
    project_files.require_source_name(name)
    if name in site.sources:
        remedy = f"Edit {site.sources[name].file}, or:  daybook source remove {name}"
        raise Refused(f"There is a source {name} already. {remedy}")

    in_dbt = project_files.dbt_tables(site.settings.dbt_project, name)
    survey = sources.survey(name, url, schema or [], in_dbt)
    for choice in survey.choices:
        console.print(f"{choice.origin} → raw_{name}.{choice.name}" if choice.entry else choice.origin, style="bold")
        console.print(*(f"    {note}" for note in choice.notes), sep="\n")
    is_declared = name in project_files.dbt_sources(site.settings.dbt_project)
    source = sources.add(site, airflow, survey, timezone)
    for table in sorted(in_dbt - source.tables.keys()):
        console.print(f"dbt reads {name}.{table}, which {source.file} does not list. Rename one.", style="yellow")
    with step(f"Parse {source.daily_dag} and {source.reconcile_dag}"):
        _parse_again(site)
        follow.known_dag(airflow, source.daily_dag)
        follow.known_dag(airflow, source.reconcile_dag)
    console.print(sources.offer_the_log(url, source))
    models = "; dbt has that source already" if is_declared else f" and dbt_project/models/staging/{name}"
    console.print(
        f"Wrote {source.file}{models}. "
        f"The password is in Airflow's Connection {source.connection}.\n"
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


def _parse_again(site: Site) -> None:
    for path in site.settings.home.glob("dags/*.py"):
        path.touch()

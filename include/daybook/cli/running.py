"""Commands that start runs."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from daybook.cli.output import console
from daybook.connections import open_site
from daybook.days import Days, checked, parse_day
from daybook.sources import find_source

SourceOption = Annotated[str | None, typer.Option(help="The source. By default the shop, or the only one.")]


def run(
    first: Annotated[str, typer.Argument(help="The day, as YYYY-MM-DD.")],
    last: Annotated[str | None, typer.Argument(help="The last day of a range, included.")] = None,
    source: SourceOption = None,
    reextract: Annotated[
        bool, typer.Option("--reextract", help="Read the source again for published days too.")
    ] = False,
    full_refresh: Annotated[bool, typer.Option("--full-refresh", help="Rebuild every model from raw.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the days and an estimate, and run nothing.")
    ] = False,
) -> None:
    """Publish a day or a range of days, in one Airflow run. Exits 0 published, 1 failed, 2 wrong call, 3 held."""
    from daybook.airflow_api import Airflow
    from daybook.cli import estimates, follow

    site = open_site()
    dag = find_source(site.sources, source).daily_dag
    days = checked(site.settings, Days(parse_day(first, "FIRST"), parse_day(last or first, "LAST")), datetime.now(UTC))
    if dry_run:
        console.print(*days, sep="\n")
        console.print(f"One run of {dag} for {days}.", estimates.for_one_run(Airflow(), dag, days))
        return
    conf = {"business_date": str(days.first), "end_date": str(days.last)}
    raise typer.Exit(follow.run_dag(dag, conf | {"reextract": reextract, "full_refresh": full_refresh}))


def reconcile(source: SourceOption = None) -> None:
    """Find and publish the deletes and edits that daily runs cannot see. Exit codes as for run."""
    from daybook.cli import follow

    raise typer.Exit(follow.run_dag(find_source(open_site().sources, source).reconcile_dag, {}))

"""`daybook run`"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from daybook.cli.support.options import SourceName, find_source
from daybook.cli.support.output import console
from daybook.core.days import Days, checked, day_of, parse_day
from daybook.core.errors import Refused
from daybook.core.site import Site
from daybook.core.sources import Source
from daybook.orchestration.connections import open_site

Reextract = Annotated[bool, typer.Option("--reextract", help="Read the source again for published days too.")]
FullRefresh = Annotated[bool, typer.Option("--full-refresh", help="Rebuild every model from raw, stateful ones too.")]
Rebuild = Annotated[
    list[str] | None, typer.Option("--rebuild", metavar="MODEL", help="Start this stateful model afresh.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the days and an estimate, and run nothing.")]


def run(
    first: Annotated[str, typer.Argument(help="The day, as YYYY-MM-DD, or `today`.")],
    last: Annotated[str | None, typer.Argument(help="The last day of a range, included.")] = None,
    source: SourceName = None,
    reextract: Reextract = False,
    full_refresh: FullRefresh = False,
    rebuild: Rebuild = None,
    dry_run: DryRun = False,
) -> None:
    """Publish a day or a range of days, in one Airflow run. Exits 0 published, 1 failed, 2 wrong call, 3 held."""
    from daybook.cli.support import estimates, follow
    from daybook.operations.airflow_api import Airflow

    site = open_site()
    if first.lower() == "today":
        if last or reextract or full_refresh or rebuild or dry_run:
            raise Refused(
                "`daybook run today` takes only --source. A run of yesterday also reads today, and takes the rest."
            )
        raise typer.Exit(follow.run_dag(_refresh_dag(site, find_source(site, source)), {}))
    dag = find_source(site, source).daily_dag
    asked = Days(parse_day(first, "FIRST"), parse_day(last or first, "LAST"))
    days = checked(site.settings, asked, datetime.now(UTC))
    if dry_run:
        console.print(*days, sep="\n")
        console.print(f"One run of {dag} for {days}.", estimates.for_one_run(Airflow(), dag, days))
        return
    conf = days.as_params() | {"reextract": reextract, "full_refresh": full_refresh, "rebuild": rebuild or []}
    raise typer.Exit(follow.run_dag(dag, conf))


def _refresh_dag(site: Site, source: Source) -> str:
    if not source.can_read_today:
        raise Refused(f"{source.name} is no database, so it can only be read a whole day at a time.")
    if day_of(datetime.now(UTC), site.settings.timezone) < site.settings.start_date:
        raise Refused(f"Today is before start_date, {site.settings.start_date}. Set an earlier one in daybook.yml.")
    return source.refresh_dag

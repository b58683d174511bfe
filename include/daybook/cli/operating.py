"""Commands that check, restore and erase."""

import getpass
import json
import os
from typing import Annotated

import typer

from daybook.cli.deciding import TableName, Why, publish_now
from daybook.cli.output import console, step
from daybook.errors import DaybookError
from daybook.settings import state_dir
from daybook.site import Site, as_url, url_from_environment
from daybook.sources import find_table


def doctor() -> None:
    """Check the warehouse, the lake and each source for what would go wrong in silence."""
    from daybook.doctor import examine

    has_failed = False
    for part, problems in examine(Site(url_of=_any_connection)):
        is_broken = any(each.severity == "error" for each in problems)
        console.print(
            f"{'✗' if is_broken else '!' if problems else '✓'} {part}",
            *(f"    {each.message}" for each in problems),
            sep="\n",
        )
        has_failed |= is_broken
    raise typer.Exit(int(has_failed))


def restore(
    skip_damaged: Annotated[
        bool, typer.Option("--skip-damaged", help="Go on without missing or damaged objects.")
    ] = False,
) -> None:
    """Rebuild the warehouse from the lake alone, to the last publication."""
    from daybook.restore import restore
    from daybook.stack import bootstrap
    from daybook.stack.state import State

    site, state = Site(url_of=_any_connection), State.load()
    with step("Restore the warehouse"):
        if (state_dir() / "state.json").exists() and "warehouse" not in state.connections:
            bootstrap.create_warehouse(state)
        bootstrap.prepare_warehouse(site)
        summary = restore(site, skip_damaged)
    console.print(summary)


def erase(table: TableName, key: str, why: Why) -> None:
    """Remove one person's personal columns everywhere, for good. Exit codes as for run."""
    from daybook.erase import erase

    site = Site(url_of=_any_connection)
    spec = find_table(site.sources, table)
    with step("Erase in the lake and in raw"):
        receipt = erase(site, spec, key, why, getpass.getuser())
    console.print(json.dumps(receipt, indent=2))
    if exit_code := publish_now(site, spec.source):
        console.print("A model that selects these columns keeps them until the next publication.", style="yellow")
    raise typer.Exit(exit_code)


def _any_connection(name: str) -> str:
    """Also one that lives in Airflow's database or in a secrets backend, at the price of importing Airflow."""
    if f"AIRFLOW_CONN_{name.upper()}" in os.environ or "AIRFLOW_HOME" not in os.environ:
        return url_from_environment(name)
    from airflow.exceptions import AirflowNotFoundException
    from airflow.models import Connection

    try:
        return as_url(Connection.get_connection_from_secrets(name))
    except AirflowNotFoundException:
        raise DaybookError(f"Airflow has no Connection {name!r}.") from None

"""`daybook erase`"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from daybook.cli.support.deciding import finish_erasing, publish_now
from daybook.cli.support.login import person
from daybook.cli.support.options import TableName, Why
from daybook.cli.support.output import console
from daybook.core.errors import DaybookError
from daybook.core.site import Site
from daybook.orchestration.connections import open_site

if TYPE_CHECKING:
    from daybook.operations.erasure.person import Person


def erase(table: TableName, key: str, why: Why) -> None:
    """Remove one person's personal columns everywhere, for good. Exits 0 only if a search then finds none of them."""
    from daybook.operations.erasure.erase import erase

    site = open_site()
    spec = site.find_table(table)
    exit_codes = []

    def rebuild(person: "Person") -> None:
        try:
            exit_codes.append(publish_now(site, spec.source))
        except DaybookError as error:  # a paused DAG must not keep the search from running
            console.print(str(error), style="yellow")
            exit_codes.append(error.exit_code)
        if person.own:
            _blank_in_airflow(site, person.own)

    console.print("Erasing in the lake and the warehouse.")
    receipt = erase(site, spec, key, why, person(), rebuild)
    console.print(json.dumps(asdict(receipt), indent=2))
    raise typer.Exit(finish_erasing(receipt.unreached) or exit_codes[0])


def _blank_in_airflow(site: Site, values: list[str]) -> None:
    from daybook.operations.erasure import matching
    from daybook.orchestration import airflow_tables
    from daybook.stack import wiping

    airflow_tables.delete_texts(site, matching.pattern(values))
    wiping.blank_in_logs(values)

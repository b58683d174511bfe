"""`daybook erase`"""

import getpass
import json
from dataclasses import asdict

import typer

from daybook.cli.support.deciding import publish_now
from daybook.cli.support.options import TableName, Why
from daybook.cli.support.output import console, step
from daybook.orchestration.connections import open_site


def erase(table: TableName, key: str, why: Why) -> None:
    """Remove one person's personal columns everywhere, for good. Exit codes as for run."""
    from daybook.operations.erasure.erase import erase

    site = open_site()
    with step("Erase in the lake and in raw"):
        receipt = erase(site, site.find_table(table), key, why, getpass.getuser())
    console.print(json.dumps(asdict(receipt), indent=2))
    exit_code = publish_now(site, receipt.source)
    if exit_code:
        console.print("A model that selects these columns keeps them until the next publication.", style="yellow")
    for name in receipt.unreached:
        console.print(
            f"{name} still holds one of these values, in a column that may not be null."
            " Blank them there by hand, then run any day and erase again.",
            style="red",
        )
    raise typer.Exit(exit_code or int(bool(receipt.unreached)))

"""`daybook show`"""

import sys
from typing import Annotated

import typer

from daybook.cli.support.login import analyst_role
from daybook.ledger import publications
from daybook.orchestration.connections import open_site

Table = Annotated[str, typer.Argument(help="A published table. Outside `analytics`, write SCHEMA.TABLE.")]
At = Annotated[str | None, typer.Option(metavar="N|TIME", help="A publication, a time or a day. By default, now.")]
Exact = Annotated[bool, typer.Option("--exact", help="Do not guard text that a spreadsheet would run as a formula.")]


def show(table: Table, at: At = None, exact: Exact = False) -> None:
    """Write a table as it was published then, as CSV."""
    from daybook.operations.past import export, history

    site = open_site()
    role = analyst_role()
    with site.warehouse() as db:
        publication = history.find(site.settings, db, at or str(max(publications.next_id(db) - 1, 1)))
        with history.table_at(site, db, history.record_of(site, db, publication), table) as then:
            history.require_readable(db, role, then)
            export.write_csv(db, then, sys.stdout.buffer, exact)

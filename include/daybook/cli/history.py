"""`daybook history`"""

import json
from typing import Annotated

import typer

from daybook.cli.support.output import console
from daybook.core.days import ranges
from daybook.ledger import decisions, publications
from daybook.ledger.publications import Publication
from daybook.orchestration.connections import open_site

Last = Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the latest N.")]
SHOWN_RANGES = 3


def history(last: Last = None, as_json: Annotated[bool, typer.Option("--json", help="For programs.")] = False) -> None:
    """List the publications, oldest first, with what each changed."""
    site = open_site()
    with site.warehouse() as db:
        found = publications.between(db, publications.next_id(db) - 1 - last if last else 0, None)
        rollbacks = decisions.rollbacks(db)
    if as_json:
        print(json.dumps(list(map(_for_programs, found)), indent=2, default=lambda value: value.isoformat()))
        return
    if not found:
        console.print("Nothing has been published yet.")
    for each in found:
        at = each.published_at.astimezone(site.settings.timezone)
        console.print(f"{each.publication_id}  {at:%Y-%m-%d %H:%M:%S %Z}  {each.summary or ', '.join(each.tables)}")
        if rollback := rollbacks.get(each.publication_id):
            console.print(f"    Rolled back {rollback.subject} by {rollback.who}: {rollback.why}", style="yellow")
        if each.days:
            days = list(map(str, ranges(each.days)))
            earlier = f"{len(days) - SHOWN_RANGES} earlier ranges, " if len(days) > SHOWN_RANGES else ""
            console.print(f"    Days: {earlier}{', '.join(days[-SHOWN_RANGES:])}", style="dim")


def _for_programs(publication: Publication) -> dict[str, object]:
    return {
        "id": publication.publication_id,
        "at": publication.published_at,
        "tables": publication.tables,
        "days": publication.days,
        "summary": publication.summary,
        "rolls_back_to": publication.restores,
    }

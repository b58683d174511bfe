"""The pages of the publications: what each changed."""

from dataclasses import replace

from daybook.core.days import ranges
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import decisions, publications
from daybook.ledger.archive import PublicationRecord
from daybook.operations.comparing.comparison import Difference, Figures
from daybook.operations.past import history, since
from daybook.warehouse import access
from daybook.web.pages import TEMPLATES, render_page

A_PAGE = 50
# A login to Airflow is no role in the warehouse. Pages show what any reader may see.
ROLE = "reader"
SHOWN_DAYS = 40
PERSONAL = "[personal]"
# So few letters name nobody, and are part of somebody's name.
CURRENCY_LENGTH = 3


def render_list(site: Site, up_to: int | None = None) -> bytes:
    """Newest first."""
    with site.warehouse() as db:
        latest = publications.next_id(db) - 1
        last = min(up_to or latest, latest)
        return render_page(
            TEMPLATES / "publications.html",
            publications=publications.between(db, last - A_PAGE, last)[::-1],
            rollbacks=decisions.rollbacks(db),
            latest=latest,
            earlier=max(last - A_PAGE, 0),
            zone=site.settings.timezone,
            dags=list(site.daily_dags),
            ranges=ranges,
        )


def for_a_page(site: Site, db: Connection, record: PublicationRecord, is_backwards: bool = False) -> list[Difference]:
    """A mart may be summed by a personal column, such as a birthday. Those labels are hidden."""
    differences = since.differences(site, db, record, role=ROLE, is_backwards=is_backwards)
    found = [replace(each, days=each.days[-SHOWN_DAYS:]) for each in differences]
    shown = [figures for each in found for figures in (*each.totals, *each.days)]
    labels = {(each.day, "date") for each in shown} | {(each.group, "text") for each in shown}
    doubtful = [(label, type_) for label, type_ in labels if label and len(label) > CURRENCY_LENGTH]
    personal = access.personal_among(db, site.tables, doubtful)

    def hidden(figures: Figures) -> Figures:
        day = PERSONAL if (figures.day, "date") in personal else figures.day
        group = PERSONAL if (figures.group, "text") in personal else figures.group
        return replace(figures, day=day, group=group)

    return [replace(each, totals=list(map(hidden, each.totals)), days=list(map(hidden, each.days))) for each in found]


def render_below(site: Site, path: str) -> bytes | None:
    """`up_to/N` goes on with the list. `N` compares that publication with what readers see now."""
    kind, _, number = path.rpartition("/")
    if not (number.isascii() and number.isdigit() and len(number) <= history.ID_DIGITS) or kind not in ("", "up_to"):
        return None
    if kind:
        return render_list(site, int(number))
    with site.warehouse() as db:
        publication = history.find(site.settings, db, number)
        found = for_a_page(site, db, history.record_of(site, db, publication))
    return render_page(
        TEMPLATES / "since.html", publication=publication, differences=found, zone=site.settings.timezone
    )

"""Where the CFO's reports are kept, under `reports_url`."""

from datetime import date

from daybook import Site

PREFIX = "cfo_daily/"


def page_path(day: date) -> str:
    return f"{PREFIX}dt={day}/report.html"


def csv_path(day: date) -> str:
    return f"{PREFIX}dt={day}/sales.csv"


def read_page(site: Site, day: date | None = None) -> bytes | None:
    """That day's page, or the latest."""
    found = site.reports.etags(page_path(day) if day else PREFIX)
    pages = [path for path in found if path.endswith(".html")]
    return site.reports.read(max(pages)) if pages else None

"""Where the CFO's reports are kept, under `reports_url`."""

from datetime import date

from daybook import Site

PREFIX = "cfo_daily/"


def folder(day: date) -> str:
    return f"{PREFIX}dt={day}/"


def page_path(day: date) -> str:
    return f"{folder(day)}report.html"


def csv_path(day: date) -> str:
    return f"{folder(day)}sales.csv"


def first_csv_path(day: date) -> str:
    """Only a day that has been restated has one."""
    return f"{folder(day)}first_reported.csv"


def reported_days(site: Site) -> list[date]:
    pages = [path for path in site.reports.etags(PREFIX) if path.endswith("/report.html")]
    return sorted(date.fromisoformat(path.removeprefix(f"{PREFIX}dt=").partition("/")[0]) for path in pages)


def read(site: Site, path: str) -> bytes | None:
    return site.reports.read(path) if path in site.reports.etags(path) else None

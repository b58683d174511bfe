"""Writes the CFO's daily report: a CSV file and a page for each day."""

from concurrent.futures import ThreadPoolExecutor
from datetime import date

from daybook import Changes, Days, Site

from . import pages, reports, spreadsheet
from .figures import Figures

UPLOADS_AT_ONCE = 3


def write_reports(site: Site, changes: Changes) -> str:
    """Report each day whose own figures are new, and the latest, whose running totals any change moves."""
    published = changes.published_days.get("shop", [])
    for day in {day for day in changes.days if day >= site.settings.start_date} - set(published):
        _withdraw(site, day)
    days = sorted({*changes.days, *published[-1:]}.intersection(published))
    if not (changes.days and days):
        return "no day has changed"
    figures = Figures(site, Days(days[0], days[-1]))
    stored = site.reports.etags(reports.PREFIX)

    def write(day: date) -> bool:
        sales = spreadsheet.as_csv(figures.regions[day])
        earlier = site.reports.read(reports.csv_path(day)) if reports.csv_path(day) in stored else None
        if sales == earlier and day != days[-1]:
            return False
        if earlier and sales != earlier:
            _keep_first(site, day, earlier)
        site.reports.write(reports.page_path(day), pages.render_day(site, figures, day), "text/html")
        # Last, because it is what says that the day is done.
        site.reports.write(reports.csv_path(day), sales, spreadsheet.TYPE)
        return True

    with ThreadPoolExecutor(UPLOADS_AT_ONCE) as pool:
        written = [day for day, is_written in zip(days, pool.map(write, days), strict=True) if is_written]
    return f"reported {len(written):,} of the days {Days(written[0], written[-1])}"


def _keep_first(site: Site, day: date, sales: bytes) -> None:
    if not reports.read(site, reports.first_csv_path(day)):
        site.reports.write(reports.first_csv_path(day), sales, spreadsheet.TYPE)


def _withdraw(site: Site, day: date) -> None:
    """A rollback has taken that day back."""
    if sales := reports.read(site, reports.csv_path(day)):
        _keep_first(site, day, sales)
        site.reports.delete(reports.page_path(day))
        site.reports.delete(reports.csv_path(day))

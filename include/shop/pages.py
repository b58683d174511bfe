"""The report's pages: any day that has been reported, its CSV file, and today so far."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import psycopg

from daybook import Days, Refused, Site, render_page

from . import reports, spreadsheet
from .figures import Figures

TEMPLATES = Path(__file__).with_name("templates")
TODAY = "today"
BEHIND = "Other figures have been published since this report was made. It follows once report_cfo_daily has run."
KEPT_BACK = "Newer figures are kept back, by a check or a hold. These are the last that were published."


@dataclass(frozen=True)
class Restatement:
    """One currency's revenue on one day, as it was first reported and as it is now."""

    currency: str
    first: Decimal
    now: Decimal


def latest(site: Site) -> bytes | None:
    days = reports.reported_days(site)
    return of_day(site, days[-1], days) if days else None


def below(site: Site, name: str) -> bytes | None:
    """`name` is a day, a day with .csv, or `today`."""
    if name == TODAY:
        return _today(site)
    day = parse_day(name.removesuffix(".csv"))
    if name.endswith(".csv"):
        return reports.read(site, reports.csv_path(day))
    days = reports.reported_days(site)
    if day in days:
        return of_day(site, day, days)
    return _today(site) if day == datetime.now(site.settings.timezone).date() else None


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Refused(f"{text!r} is not a day. Write it as YYYY-MM-DD.") from None


def of_day(site: Site, day: date, reported: list[date]) -> bytes:
    """With its running totals as they are now."""
    try:
        return render_day(site, Figures(site, Days(day, day)), day, reported, _delays(site))
    except psycopg.errors.UndefinedTable:
        # After a restore, the report models are built with the next publication.
        return site.reports.read(reports.page_path(day))


def render_day(
    site: Site, figures: Figures, day: date, reported: Sequence[date] = (), delays: Sequence[str] = ()
) -> bytes:
    return render_page(
        TEMPLATES / "day.html",
        day=day,
        now=datetime.now(UTC),
        zone=site.settings.timezone,
        currencies=figures.currencies(day),
        restatements=_restatements(site, figures, day),
        reported=reported,
        delays=delays,
    )


def _delays(site: Site) -> list[str]:
    """Why the page may lack what the shop has."""
    is_behind = """
        select from reports.rpt_region_revenue as reported
        full join analytics.dm_sales as published using (business_date, region, currency)
        where (reported.orders, reported.revenue) is distinct from (published.orders, published.revenue)
    """
    is_kept_back = "select from daybook.kept_back where table_name = 'dm_sales' and cardinality(causes) > 0"
    with site.warehouse() as db:
        delays = {BEHIND: is_behind, KEPT_BACK: is_kept_back}
        return [delay for delay, query in delays.items() if db.execute(f"{query} limit 1").rowcount]


def _restatements(site: Site, figures: Figures, day: date) -> list[Restatement] | None:
    """None for a day that stands as it was first reported."""
    first = reports.read(site, reports.first_csv_path(day))
    current = spreadsheet.as_csv(figures.regions[day]) if first else None
    if not (first and current) or first == current:
        return None
    then = spreadsheet.revenue_by_currency(first)
    now = spreadsheet.revenue_by_currency(current)
    return [Restatement(name, then[name], now[name]) for name in sorted({*then, *now}) if then[name] != now[name]]


def _today(site: Site) -> bytes | None:
    """The open day, as far as it is published."""
    open_day = "select day, is_complete, read_at from daybook.days where source = 'shop' order by day desc limit 1"
    by_hour = """
        select currency, hour, sum(orders)::bigint as orders, sum(revenue) as revenue from analytics.dm_sales_today
        where business_date = %s
        group by 1, 2 order by 1, 2
    """
    with site.warehouse() as db, db.transaction():
        db.execute("set transaction isolation level repeatable read")
        found = db.execute(open_day).fetchone()
        if not found or found.is_complete:
            raise Refused("Nothing of today has been read yet. An operator can read it:  daybook run today")
        currencies: dict[str, dict[int, object]] = defaultdict(dict)
        for row in db.execute(by_hour, [found.day]):
            currencies[row.currency][row.hour] = row
    return render_page(
        TEMPLATES / "today.html",
        day=found.day,
        read_at=found.read_at,
        is_today=found.day == datetime.now(site.settings.timezone).date(),
        zone=site.settings.timezone,
        currencies=currencies,
        reported=reports.reported_days(site),
    )

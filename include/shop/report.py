"""Writes the CFO's daily report: a CSV file and a page for each day."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pandas as pd
from psycopg.rows import class_row

from daybook import Changes, Days, Site, render_page

from . import reports

TEMPLATE = Path(__file__).with_suffix(".html")
TREND = timedelta(days=27)
ONE_WEEK = timedelta(weeks=1)
UPLOADS_AT_ONCE = 3
FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


@dataclass(frozen=True)
class DailyRevenue:
    """A row of rpt_daily_revenue."""

    business_date: date
    currency: str
    orders: int
    revenue: Decimal
    revenue_to_date: Decimal


@dataclass(frozen=True)
class RegionRevenue:
    """A row of rpt_region_revenue, and of the CSV file."""

    business_date: date
    region: str
    currency: str
    orders: int
    revenue: Decimal
    average_order: Decimal


@dataclass(frozen=True)
class CurrencyCard:
    """One currency on one day's page. `change` is against the same weekday a week before."""

    currency: str
    orders: int
    revenue: Decimal
    revenue_to_date: Decimal
    change: Decimal | None
    trend: list[tuple[date, Decimal]]


def write_reports(site: Site, changes: Changes) -> str:
    """Report every published day from the earliest that changed, because a change moves each later running total."""
    earliest = min(changes.days, default=date.max)
    published = changes.published_days.get("shop", [])
    _withdraw(site, {day for day in changes.days if day >= site.settings.start_date} - set(published))
    days = [day for day in published if day >= earliest]
    if not days:
        return "no day has changed"
    daily = _daily_revenue(site, days[0] - TREND)
    regions = _region_revenue(site, days[0])
    store = site.reports

    def write(day: date) -> None:
        cards = [card for currency, sales in daily.items() if (card := _card(currency, sales, day))]
        page = render_page(TEMPLATE, day=day, zone=site.settings.timezone, currencies=cards, regions=regions[day])
        store.write(reports.csv_path(day), _csv(regions[day]), "text/csv; charset=utf-8")
        store.write(reports.page_path(day), page, "text/html")

    with ThreadPoolExecutor(UPLOADS_AT_ONCE) as pool:
        list(pool.map(write, days))
    return f"reported {Days(days[0], days[-1])}"


def _withdraw(site: Site, days: set[date]) -> None:
    """A rollback has taken these days back."""
    for day in days:
        site.reports.delete(reports.csv_path(day))
        site.reports.delete(reports.page_path(day))


def _daily_revenue(site: Site, since: date) -> dict[str, dict[date, DailyRevenue]]:
    query = """
        select business_date, currency, orders, revenue, revenue_to_date from reports.rpt_daily_revenue
        where business_date >= %s
        order by currency
    """
    by_currency: dict[str, dict[date, DailyRevenue]] = defaultdict(dict)
    with site.warehouse() as db:
        for row in db.cursor(row_factory=class_row(DailyRevenue)).execute(query, [since]):
            by_currency[row.currency][row.business_date] = row
    return by_currency


def _region_revenue(site: Site, since: date) -> dict[date, list[RegionRevenue]]:
    query = """
        select business_date, region, currency, orders, revenue, average_order from reports.rpt_region_revenue
        where business_date >= %s
        order by currency, revenue desc, region
    """
    by_day = defaultdict(list)
    with site.warehouse() as db:
        for row in db.cursor(row_factory=class_row(RegionRevenue)).execute(query, [since]):
            by_day[row.business_date].append(row)
    return by_day


def _card(currency: str, sales: dict[date, DailyRevenue], day: date) -> CurrencyCard | None:
    """None for a currency that had no sales in the whole trend."""
    period = Days(day - TREND, day)
    recent = [sales[each] for each in period if each in sales]
    if not recent:
        return None
    revenue = {each: sales[each].revenue if each in sales else Decimal(0) for each in period}
    week_before = revenue[day - ONE_WEEK]
    return CurrencyCard(
        currency=currency,
        orders=sales[day].orders if day in sales else 0,
        revenue=revenue[day],
        revenue_to_date=recent[-1].revenue_to_date,
        change=revenue[day] / week_before - 1 if week_before > 0 else None,
        trend=list(revenue.items()),
    )


def _csv(rows: list[RegionRevenue]) -> bytes:
    columns = [field.name for field in fields(RegionRevenue)]
    frame = pd.DataFrame([asdict(row) for row in rows], columns=columns, dtype=object)
    for column in ("region", "currency"):
        # A spreadsheet would run text that starts like a formula.
        frame[column] = frame[column].str.replace(FORMULA_START, "'", regex=True)
    return str(frame.to_csv(index=False, lineterminator="\r\n")).encode()

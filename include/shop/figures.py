"""The figures of the CFO's report, from the report models."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from psycopg.rows import class_row

from daybook import Days, Site

TREND = timedelta(days=27)
ONE_WEEK = timedelta(weeks=1)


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
class Region:
    """One region on one day's page. `change` is against the same weekday a week before."""

    sales: RegionRevenue
    share: Decimal | None
    change: Decimal | None


@dataclass(frozen=True)
class Currency:
    """One currency on one day's page. Its running total starts on `first_day`."""

    currency: str
    orders: int
    revenue: Decimal
    change: Decimal | None
    revenue_to_date: Decimal
    first_day: date
    trend: list[tuple[date, Decimal]]
    regions: list[Region]


class Figures:
    """All that the pages of some days show."""

    def __init__(self, site: Site, days: Days) -> None:
        self.daily: dict[str, dict[date, DailyRevenue]] = defaultdict(dict)
        self.regions: dict[date, list[RegionRevenue]] = defaultdict(list)
        daily = """
            select business_date, currency, orders, revenue, revenue_to_date from reports.rpt_daily_revenue
            where business_date between %s and %s
            order by currency
        """
        regions = """
            select business_date, region, currency, orders, revenue, average_order from reports.rpt_region_revenue
            where business_date between %s and %s
            order by currency, revenue desc, region
        """
        first_days = "select currency, min(business_date) from reports.rpt_daily_revenue group by currency"
        with site.warehouse() as db:
            for row in db.cursor(row_factory=class_row(DailyRevenue)).execute(daily, [days.first - TREND, days.last]):
                self.daily[row.currency][row.business_date] = row
            cursor = db.cursor(row_factory=class_row(RegionRevenue))
            for region in cursor.execute(regions, [days.first - ONE_WEEK, days.last]):
                self.regions[region.business_date].append(region)
            self.first_days: dict[str, date] = dict(db.execute(first_days).fetchall())

    def currencies(self, day: date) -> list[Currency]:
        """Those that had sales in the day's trend."""
        period = Days(day - TREND, day)
        return [self._currency(name, period) for name, sales in self.daily.items() if sales.keys() & set(period)]

    def _currency(self, currency: str, period: Days) -> Currency:
        day = period.last
        sales = self.daily[currency]
        revenue = {each: sales[each].revenue if each in sales else Decimal(0) for each in period}
        week_before = {each.region: each.revenue for each in self.regions[day - ONE_WEEK] if each.currency == currency}
        regions = [
            Region(each, _share(each.revenue, revenue[day]), _change(each.revenue, week_before.get(each.region)))
            for each in self.regions[day]
            if each.currency == currency
        ]
        return Currency(
            currency=currency,
            orders=sales[day].orders if day in sales else 0,
            revenue=revenue[day],
            change=_change(revenue[day], revenue[day - ONE_WEEK]),
            revenue_to_date=sales[max(each for each in sales if each <= day)].revenue_to_date,
            first_day=self.first_days[currency],
            trend=list(revenue.items()),
            regions=regions,
        )


def _share(part: Decimal, whole: Decimal) -> Decimal | None:
    return part / whole if whole > 0 else None


def _change(now: Decimal, before: Decimal | None) -> Decimal | None:
    return now / before - 1 if before and before > 0 else None

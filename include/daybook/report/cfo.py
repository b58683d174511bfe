"""The CFO's daily report: a CSV file and a page for each day."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

import pandas as pd

from daybook import pages
from daybook.days import Days, ranges
from daybook.postgres import sql_file
from daybook.report import paths
from daybook.site import Site
from daybook.threads import map_ahead

TREND_DAYS = 28
CSV_COLUMNS = ["business_date", "region", "currency", "orders", "revenue", "average_order"]
FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


@dataclass(frozen=True)
class CurrencyDay:
    currency: str
    orders: int
    revenue: Decimal
    revenue_to_date: Decimal
    change: Decimal | None
    trend: list[tuple[date, Decimal]]


def write_reports(site: Site, publication_id: int) -> str:
    """Report each day that the publications up to this one changed, and so each later day's running total."""
    with site.warehouse() as db:
        days = [row.day for row in db.execute(sql_file("days_to_report", publication_id=publication_id))]
        if days:
            since = [days[0] - timedelta(days=TREND_DAYS)]
            daily: dict[str, dict[date, Any]] = defaultdict(dict)
            for row in db.execute(
                "select * from reports.rpt_daily_revenue where business_date > %s order by currency", since
            ):
                daily[row.currency][row.business_date] = row
            regions = defaultdict(list)
            query = (
                "select * from reports.rpt_region_revenue where business_date >= %s"
                " order by currency, revenue desc, region"
            )
            for row in db.execute(query, [days[0]]):
                regions[row.business_date].append(row)
            store = site.store(site.settings.reports_url)

            def write(day: date) -> None:
                currencies = [each for name, rows in daily.items() if (each := _currency_day(name, rows, day))]
                values = {"day": day, "zone": site.settings.timezone, "currencies": currencies, "regions": regions[day]}
                store.write(paths.csv_path(day), _csv(regions[day]), "text/csv; charset=utf-8")
                store.write(paths.page_path(day), pages.render("cfo", money=pages.money, **values), "text/html")

            list(map_ahead(write, days, workers=3))
        db.execute(
            "update daybook.publications set reported_at = now() where reported_at is null and publication_id <= %s",
            [publication_id],
        )
    return f"reported {', '.join(map(str, ranges(days)))}" if days else "no day has changed"


def _currency_day(currency: str, rows: dict[date, Any], day: date) -> CurrencyDay | None:
    period = Days(day - timedelta(days=TREND_DAYS - 1), day)
    sales = [rows[each] for each in period if each in rows]
    if not sales:
        return None
    trend = [(each, rows[each].revenue if each in rows else Decimal(0)) for each in period]
    revenue, week_ago = trend[-1][1], trend[-8][1]
    change = revenue / week_ago - 1 if week_ago > 0 else None
    return CurrencyDay(
        currency, rows[day].orders if day in rows else 0, revenue, sales[-1].revenue_to_date, change, trend
    )


def _csv(rows: list[Any]) -> bytes:
    frame = pd.DataFrame([row._asdict() for row in rows], columns=CSV_COLUMNS, dtype=object)
    for column in ("region", "currency"):
        # A spreadsheet would run text that starts like a formula.
        frame[column] = frame[column].str.replace(FORMULA_START, "'", regex=True)
    return str(frame.to_csv(index=False, lineterminator="\r\n")).encode()

"""Where reports are written, under `reports_url`."""

from datetime import date

CFO = "cfo_daily/"


def page_path(day: date) -> str:
    return f"{CFO}dt={day}/report.html"


def csv_path(day: date) -> str:
    return f"{CFO}dt={day}/sales.csv"

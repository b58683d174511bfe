"""Where reports are written, under `reports_url`."""

from datetime import date

CFO = "cfo_daily/"
DATA_DOCS = "data_docs/"


def page_path(day: date) -> str:
    return f"{CFO}dt={day}/report.html"


def csv_path(day: date) -> str:
    return f"{CFO}dt={day}/sales.csv"


def data_docs_path(source: str, table: str, check: str) -> str:
    return f"{DATA_DOCS}{source}/{table}/{check}.html"

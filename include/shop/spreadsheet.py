"""A day's CSV file."""

import csv
import io
from collections import defaultdict
from dataclasses import asdict, fields
from decimal import Decimal

from .figures import RegionRevenue

TYPE = "text/csv; charset=utf-8"
FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"


def as_csv(rows: list[RegionRevenue]) -> bytes:
    import pandas as pd  # it is slow to import, and every command loads this file

    columns = [field.name for field in fields(RegionRevenue)]
    frame = pd.DataFrame([asdict(row) for row in rows], columns=columns, dtype=object)
    for column in ("region", "currency"):
        # A spreadsheet would run text that starts like a formula.
        frame[column] = frame[column].str.replace(FORMULA_START, "'", regex=True)
    return str(frame.to_csv(index=False, lineterminator="\r\n")).encode()


def revenue_by_currency(sales: bytes) -> dict[str, Decimal]:
    totals: dict[str, Decimal] = defaultdict(Decimal)
    for row in csv.DictReader(io.StringIO(sales.decode(), newline="")):
        totals[row["currency"]] += Decimal(row["revenue"])
    return totals

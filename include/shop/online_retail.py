"""Fills the shop with UCI Online Retail: a year of a real UK shop's sales."""

import io
from pathlib import Path
from zoneinfo import ZoneInfo

import psycopg
import pyarrow as pa
from pyarrow import csv

from daybook import Blocked, Refused, Spelling, read_file

from . import generator
from .generator import Connection

ZONE = ZoneInfo("Europe/London")
COLUMNS = {
    "InvoiceNo": pa.string(),
    "StockCode": pa.string(),
    "Description": pa.string(),
    "Quantity": pa.int32(),
    "InvoiceDate": pa.timestamp("us", "UTC"),
    "UnitPrice": pa.decimal128(18, 4),
    "CustomerID": pa.int64(),
    "Country": pa.string(),
}
REQUIRED = ["InvoiceNo", "StockCode", "Quantity", "InvoiceDate", "UnitPrice"]


def fill(db: Connection, path: Path, spelling: Spelling) -> str:
    if not generator.is_empty(db):
        raise Refused("The shop already has rows. Start from an empty one: `make up DEMO=0` in a fresh clone.")
    lines = read_file(str(path), path.read_bytes(), COLUMNS, REQUIRED, ZONE, spelling)
    with db.transaction():
        _copy_lines(db, lines)
        try:
            db.execute(Path(__file__).with_suffix(".sql").read_bytes())
        except (psycopg.DataError, psycopg.IntegrityError) as error:
            raise Blocked(f"{path}: each InvoiceNo needs a number of its own ({error.diag.message_primary}).") from None
    [(orders, revenue)] = db.execute("select count(*), coalesce(sum(amount), 0) from orders")
    return f"The shop now has {orders:,} orders and {len(lines):,} lines, worth {revenue:,} GBP."


def _copy_lines(db: Connection, lines: pa.Table) -> None:
    db.execute("""
        create temp table lines (
            invoice text, sku text, description text, quantity integer, sold_at timestamptz,
            unit_price numeric, customer_id bigint, country text, line bigserial
        ) on commit drop
    """)
    columns = "invoice, sku, description, quantity, sold_at, unit_price, customer_id, country"
    text = io.BytesIO()
    csv.write_csv(lines, text)
    with db.cursor().copy(f"copy lines ({columns}) from stdin csv header") as copy:
        copy.write(text.getvalue())
    db.execute("update lines set invoice = trim(invoice), sku = trim(sku), country = trim(country)")

"""Fills the shop with UCI Online Retail: a year of a real UK shop's sales."""

from pathlib import Path
from zoneinfo import ZoneInfo

import psycopg
import pyarrow as pa
from pgpq import ArrowToPostgresBinaryEncoder

from daybook.demo import shop
from daybook.errors import Blocked, Refused
from daybook.files.reader import read_file
from daybook.lake.arrow import INSTANT
from daybook.postgres import Connection, sql_file
from daybook.sources import Spelling

ZONE = ZoneInfo("Europe/London")
COLUMNS = {
    "InvoiceNo": pa.string(),
    "StockCode": pa.string(),
    "Description": pa.string(),
    "Quantity": pa.int32(),
    "InvoiceDate": INSTANT,
    "UnitPrice": pa.decimal128(18, 4),
    "CustomerID": pa.int64(),
    "Country": pa.string(),
}
REQUIRED = ["InvoiceNo", "StockCode", "Quantity", "InvoiceDate", "UnitPrice"]


def fill(db: Connection, path: Path, spelling: Spelling) -> str:
    if not shop.is_empty(db):
        raise Refused("The shop already has rows. Start from an empty one: `make up DEMO=0` in a fresh clone.")
    lines = read_file(str(path), path.read_bytes(), COLUMNS, REQUIRED, ZONE, spelling)
    encoder = ArrowToPostgresBinaryEncoder(lines.schema)
    with db.transaction():
        db.execute(
            "create temp table lines (invoice text, sku text, description text, quantity integer, sold_at timestamptz,"
            " unit_price numeric, customer_id bigint, country text, line bigserial) on commit drop"
        )
        columns = "invoice, sku, description, quantity, sold_at, unit_price, customer_id, country"
        with db.cursor().copy(f"copy lines ({columns}) from stdin binary") as copy:
            for data in (encoder.write_header(), *map(encoder.write_batch, lines.to_batches()), encoder.finish()):
                copy.write(data)
        db.execute("update lines set invoice = trim(invoice), sku = trim(sku), country = trim(country)")
        try:
            db.execute(sql_file("online_retail"))
        except (psycopg.DataError, psycopg.IntegrityError) as error:
            raise Blocked(f"{path}: each InvoiceNo needs a number of its own ({error.diag.message_primary}).") from None
    orders, revenue = db.execute("select count(*), coalesce(sum(amount), 0) from orders").fetchall()[0]
    return f"The shop now has {orders:,} orders and {len(lines):,} lines, worth {revenue:,} GBP."

"""dlt's half: all history as Parquet. Given a day, a CSV merge of what has changed since its start."""

import os
import sys
from contextlib import closing

import dlt
import psycopg2
from dlt.sources.sql_database import sql_database
from sqlalchemy import or_

SOURCE = os.environ["SOURCE_URL"]
TARGET = os.environ["TARGET_URL"]
KEYS = {
    "customers": "customer_id",
    "products": "product_id",
    "orders": "order_id",
    "order_items": "order_item_id",
    "payments": "payment_id",
}
INDEXES = [*KEYS.items(), ("order_items", "order_id"), ("payments", "order_id")]


def sync(day: str | None) -> None:
    def changed(query, table):
        return query.where(or_(table.c.created_at >= day, table.c.updated_at >= day)) if day else query

    tables = sql_database(
        SOURCE.replace("://", "+psycopg2://"),
        table_names=list(KEYS),
        backend="connectorx",
        reflection_level="full_with_precision",
        backend_kwargs={"conn": SOURCE},
        query_adapter_callback=changed,
    )
    pipeline = dlt.pipeline("shop", "pipelines", destination=dlt.destinations.postgres(TARGET), dataset_name="raw")
    if day:
        pipeline.run(tables.parallelize(), write_disposition="merge", loader_file_format="csv")
        return
    pipeline.run(tables.parallelize(), write_disposition="append", loader_file_format="parquet")
    with closing(psycopg2.connect(TARGET)) as db, db, db.cursor() as cursor:
        for table, column in INDEXES:
            cursor.execute(f"create index on raw.{table} ({column})")
        cursor.execute("analyze")


if __name__ == "__main__":
    sync(sys.argv[1] if sys.argv[1:] else None)

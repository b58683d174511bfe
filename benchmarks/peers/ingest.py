"""One way to copy `orders` into an indexed table, timed after its imports. Prints seconds and peak megabytes."""

import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable

SOURCE, TARGET = os.environ["AIRFLOW_CONN_SHOP"], os.environ["AIRFLOW_CONN_WAREHOUSE"]
BUCKET, PREFIX = os.environ["DAYBOOK_LAKE_URL"].removeprefix("s3://").split("/")
FOR_SQLALCHEMY = SOURCE.replace("://", "+pymysql://" if SOURCE.startswith("mysql") else "+psycopg2://")
Job = Callable[[], None]


def execute(statement: str) -> None:
    import psycopg

    with psycopg.connect(TARGET) as db:
        db.execute(statement)


def daybook() -> Job:
    from datetime import date

    from daybook.core.days import Days
    from daybook.extract.daily import extract
    from daybook.load.loading import load
    from daybook.orchestration.connections import open_site

    def job() -> None:
        site = open_site()
        extract(site, site.sources["shop"], Days(date(2026, 3, 1), date(2026, 3, 30)))
        load(site)

    return job


def dlt(through_s3: bool = True, file_format: str = "parquet", return_type: str = "arrow") -> Job:
    """connectorx into Arrow, Parquet files, and ADBC's binary COPY. Its Postgres destination cannot read from S3,
    so the files that it has already written are uploaded as they are, which is the least that the S3 step can cost."""
    import boto3
    import connectorx  # noqa: F401
    import dlt
    from dlt.sources.sql_database import sql_table

    def job() -> None:
        with tempfile.TemporaryDirectory() as folder:
            destination = dlt.destinations.postgres(TARGET)
            pipeline = dlt.pipeline("orders", folder, destination=destination, dataset_name="peer")
            orders = sql_table(
                FOR_SQLALCHEMY,
                "orders",
                backend="connectorx",
                reflection_level="full_with_precision",
                backend_kwargs={"conn": SOURCE, "return_type": return_type},
                write_disposition="append",
            )
            pipeline.extract(orders, loader_file_format=file_format)
            pipeline.normalize()
            if through_s3:
                client = boto3.client("s3")
                for package in pipeline.list_normalized_load_packages():
                    for each in pipeline.get_load_package_info(package).jobs["new_jobs"]:
                        key = f"{PREFIX}/{os.path.basename(each.file_path)}"  # noqa: PTH119
                        client.upload_file(each.file_path, BUCKET, key)
                        client.download_file(BUCKET, key, each.file_path)
            pipeline.load()
        execute("create index on peer.orders (order_id)")

    return job


def dlt_merge() -> Job:
    """The changed rows, into the table that `dlt` has loaded. It is told which they are, and reads no log."""
    import connectorx  # noqa: F401
    import dlt
    from dlt.sources.sql_database import sql_table

    def job() -> None:
        with tempfile.TemporaryDirectory() as folder:
            destination = dlt.destinations.postgres(TARGET)
            pipeline = dlt.pipeline("orders", folder, destination=destination, dataset_name="peer")
            changed = sql_table(
                FOR_SQLALCHEMY,
                "orders",
                backend="connectorx",
                reflection_level="full_with_precision",
                backend_kwargs={"conn": SOURCE},
                query_adapter_callback=lambda query, table: query.where(table.c.status == "changed"),
                write_disposition="merge",
            )
            pipeline.run(changed, loader_file_format="parquet")

    return job


def apitap() -> Job:
    """It has no way from S3 to Postgres, so it copies the source twice."""
    import apitap

    def job() -> None:
        execute("create schema peer")
        apitap.transfer(
            SOURCE, f"s3://{BUCKET}/{PREFIX}?format=parquet&endpoint={os.environ['AWS_ENDPOINT_URL']}", "orders"
        )
        apitap.transfer(SOURCE, TARGET, "orders", dest_table="peer.orders")
        execute("create index on peer.orders (order_id)")

    return job


def copy_pipe() -> Job:
    """The floor: no S3, no Parquet, no counts and no history."""
    import subprocess

    def job() -> None:
        execute(
            "create schema peer; "
            "create table peer.orders (order_id bigint, customer_id bigint, status text, region text,"
            " currency text, amount numeric(18,4), created_at timestamptz, updated_at timestamptz)"
        )
        psql = [os.environ["PSQL"], "-qX", "-c"]
        with subprocess.Popen([*psql, "copy orders to stdout binary", SOURCE], stdout=subprocess.PIPE) as reader:
            subprocess.run([*psql, "copy peer.orders from stdin binary", TARGET], stdin=reader.stdout, check=True)
        execute("create index on peer.orders (order_id)")

    return job


if __name__ == "__main__":
    ways = {
        "daybook": daybook,
        "dlt": dlt,
        "dlt_csv": lambda: dlt(file_format="csv"),
        "dlt_stream": lambda: dlt(return_type="arrow_stream"),
        "dlt_without_s3": lambda: dlt(False),
        "dlt_merge": dlt_merge,
        "apitap": apitap,
        "copy_pipe": copy_pipe,
    }
    run = ways[sys.argv[1]]()
    with open("/proc/self/statm") as statm:  # noqa: PTH123
        imports = int(statm.read().split()[1]) * resource.getpagesize() / 2**20
    started = time.perf_counter()
    run()
    seconds = time.perf_counter() - started
    with open("/proc/self/status") as status:  # noqa: PTH123
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) / 1024
    print(seconds, peak - imports)

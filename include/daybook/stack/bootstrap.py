"""Prepares the services for their first run. Every step is harmless to repeat, locally and under Compose."""

import shutil
import subprocess
import sys
from datetime import UTC, datetime

from botocore.exceptions import ClientError
from psycopg.sql import Identifier

from daybook import dbt, ledger, raw
from daybook.days import ONE_DAY, day_of
from daybook.demo import shop
from daybook.errors import DaybookError
from daybook.postgres import connect, scalar, sql, sql_file
from daybook.settings import Settings
from daybook.site import Site
from daybook.stack.state import ROLES, State


def create_roles(state: State) -> None:
    with connect(state.database_url("postgres", "postgres")) as db:
        for role in ROLES:
            if not scalar(db, "select true from pg_roles where rolname = %s", [role]):
                verifier = db.pgconn.encrypt_password(state.secret(role).encode(), role.encode()).decode()
                db.execute(
                    sql("create role {role} login password {verifier}", role=Identifier(role), verifier=verifier)
                )
        db.execute("alter role extractor set default_transaction_read_only = on")


def create_database(state: State, name: str, owner: str) -> None:
    with connect(state.database_url("postgres", "postgres")) as db:
        if not scalar(db, "select true from pg_database where datname = %s", [name]):
            db.execute(sql("create database {name} owner {owner}", name=Identifier(name), owner=Identifier(owner)))
        db.execute(sql("revoke all on database {name} from public", name=Identifier(name)))


def create_shop(state: State, name: str = "shop") -> None:
    create_database(state, name, "shop")
    with connect(state.database_url("shop", name)) as db:
        db.execute(sql("grant connect on database {name} to extractor", name=Identifier(name)))
        db.execute("alter default privileges grant select on tables to extractor")
        db.execute("alter default privileges grant usage on schemas to extractor")
        shop.create_tables(db)


def fill_shop(state: State, settings: Settings) -> None:
    with connect(state.database_url("shop", "shop")) as db:
        shop.open_shop(db, settings.start_date)
        shop.trade(db, day_of(datetime.now(UTC), settings.timezone) - ONE_DAY, settings.timezone)


def create_warehouse(state: State, name: str = "warehouse") -> None:
    create_database(state, name, "pipeline")
    with connect(state.database_url("postgres", name)) as db:
        db.execute(sql_file("grant_warehouse"))


def prepare_warehouse(site: Site) -> None:
    with site.warehouse() as db:
        ledger.migrate(db)
        for table in site.tables:
            raw.ensure(db, table, table.columns)
            raw.protect(db, table)
        if scalar(db, "select to_regrole('analyst')"):
            # The ledger names rows by their whole content, personal columns and all.
            db.execute("revoke all on schema daybook from analyst")
        if scalar(db, "select to_regrole('reader')"):
            db.execute("grant usage on schema analytics to reader")
            db.execute("alter default privileges in schema analytics grant select on tables to reader")


def create_buckets(site: Site) -> None:
    for store in (site.lake, site.store(site.settings.reports_url)):
        try:
            store.client.head_bucket(Bucket=store.bucket)
        except ClientError as error:
            # A role that is kept to a prefix may not ask after the bucket.
            if error.response["Error"]["Code"] == "404":
                store.client.create_bucket(Bucket=store.bucket)


def publish_empty_tables(site: Site) -> None:
    """Give readers and analysts their tables before the first day arrives."""
    with site.warehouse() as db:
        if ledger.last_load(db) or scalar(db, "select true from daybook.builds where verdict = 'published'"):
            return
    from daybook.publish.publication import publish
    from daybook.transform import transform

    transform(site)
    publish(site)


def document_models(site: Site) -> None:
    """Write the manifest that Cosmos renders from, and the docs that Airflow serves."""
    docs = dbt.docs_page().parent
    stamp, code = docs / "digest", dbt.digest(site.settings, ["*.yml", "m*/**/*", "seeds/**/*", "tests/**/*"])
    if stamp.exists() and stamp.read_text() == code:
        return
    dbt.read_project(site, "parse")
    dbt.read_project(site, "docs", "generate", "--static", "--no-compile")
    docs.mkdir(exist_ok=True)
    shutil.copy(dbt.target_dir() / "static_index.html", dbt.docs_page())
    stamp.write_text(code)


def prepare_airflow(environment: dict[str, str]) -> None:
    result = subprocess.run(
        [sys.executable, "-m", "daybook.stack.airflow_database"], env=environment, capture_output=True, text=True
    )
    if result.returncode:
        tail = "\n".join((result.stdout + result.stderr).splitlines()[-20:])
        raise DaybookError(f"Airflow's database could not be prepared. The end of its log:\n{tail}")

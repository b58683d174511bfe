"""Prepares the warehouse, the lake, dbt and Airflow. Every step is harmless to repeat, locally and under Compose."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from importlib.metadata import version

from botocore.exceptions import ClientError

from daybook.core.days import Days
from daybook.core.errors import Blocked, DaybookError, KeptBack
from daybook.core.settings import Settings
from daybook.core.site import Site
from daybook.ledger import builds, loads, schema
from daybook.orchestration.connections import open_site
from daybook.stack import databases, demo
from daybook.stack.state import AIRFLOW_USERS, State
from daybook.transform import build, dbt, digests, parsing, run_dates
from daybook.warehouse import access

# Shows a step by its name for as long as it takes.
Step = Callable[[str], AbstractContextManager[object]]
LOG_LINES = 20
READ_ONLY = "-c default_transaction_read_only=on"


def code_version() -> str:
    """Changes with Airflow's version, and with any line of the engine, as after `git pull`."""
    engine = digests.of_engine(["**/*.py", "**/*.sql", "**/*.html", "**/*.css"])
    return f"{version('apache-airflow')} {engine}"


def is_prepared(state: State) -> bool:
    """Whether Airflow's database is there, and was last prepared for this code."""
    return state.prepared == code_version() and databases.has_table(state, "airflow", "dag_run")


def prepare(state: State, settings: Settings, step: Step) -> None:
    """Bring the databases, the lake and the dbt project to where Airflow can start."""
    site = open_site(settings)
    project_demo = demo.active_demo(settings.home)
    with step("Prepare the databases and the lake"):
        databases.create_roles(state)
        databases.create_database(state, "airflow", "airflow")
        databases.create_warehouse(state)
        if project_demo:
            demo.create(state, project_demo)
        prepare_warehouse(site)
        create_buckets(site)
    if project_demo and state.demo:
        with step(f"Fill the demo {project_demo.source}"):
            demo.fill(state, settings, project_demo)
    with step("Prepare Airflow and dbt"), ThreadPoolExecutor(1) as beside:
        # dbt changes this process's environment while it runs, so Airflow gets a copy.
        passwords = {user: state.password(user) for user in AIRFLOW_USERS}
        migration = None if is_prepared(state) else beside.submit(prepare_airflow, passwords, dict(os.environ))
        publish_empty_tables(site)
        document_models(site)
        if migration:
            migration.result()
        state.prepared = code_version()
        state.save()


def prepare_warehouse(site: Site) -> None:
    with site.warehouse() as db:
        schema.migrate(db)
        access.grant_analytics(db)
        for table in site.tables:
            access.prepare_raw(db, table)


def create_buckets(site: Site) -> None:
    for store in (site.lake, site.reports):
        try:
            store.client.head_bucket(Bucket=store.bucket)
        except ClientError as error:
            # A role that is kept to a prefix may not ask after the bucket.
            if error.response["Error"]["Code"] == "404":
                store.client.create_bucket(Bucket=store.bucket)


def publish_empty_tables(site: Site) -> None:
    """Give readers and analysts their tables before the first day arrives."""
    with site.warehouse() as db:
        last = builds.last_build(db)
        if loads.last_load(db) or (last and last.verdict == "published"):
            return
    from daybook.operations import gate  # Great Expectations takes seconds to import

    # A project may read sources that can only be added once the stack is up. `daybook status` shows the error.
    with suppress(Blocked):
        with suppress(KeptBack):
            build.transform(site)
        gate.publish(site)


def document_models(site: Site) -> None:
    """Write the manifest that Cosmos renders from, and the docs that Airflow serves."""
    docs = dbt.docs_page().parent
    stamp = docs / "digest"
    code = digests.logic(site.settings, code_version())
    if stamp.exists() and stamp.read_text() == code:
        return
    variables = dbt.production_environment(site)
    parsing.write_manifest(site.settings, variables)
    # In a folder of its own, because it writes a manifest too.
    docs.mkdir(exist_ok=True)
    for path in (dbt.manifest_file(), dbt.target_dir() / "partial_parse.msgpack"):
        shutil.copy(path, docs)
    first = Days(site.settings.start_date, site.settings.start_date)
    command = ["docs", "generate", "--static", run_dates.as_flag(first)]
    # Compiling runs the queries in a model's Jinja. They may not write, and may need a table that is not built yet.
    variables |= run_dates.as_variables(first) | {"PGOPTIONS": f"{variables['PGOPTIONS']} {READ_ONLY}"}
    if not dbt.invoke(command, variables, docs).success:
        dbt.result_of(dbt.invoke([*command, "--no-compile"], variables, docs))
    stamp.write_text(code)


def prepare_airflow(passwords: dict[str, str], environment: dict[str, str]) -> None:
    command = [sys.executable, "-m", "daybook.orchestration.database"]
    result = subprocess.run(command, input=json.dumps(passwords), env=environment, capture_output=True, text=True)
    if result.returncode:
        tail = "\n".join((result.stdout + result.stderr).splitlines()[-LOG_LINES:])
        raise DaybookError(f"Airflow's database could not be prepared. The end of its log:\n{tail}")

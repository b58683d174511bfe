"""Adds a Postgres database to the project as a source, and takes a source out again."""

import json
import shutil
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from daybook.core.config import checking
from daybook.core.contracts import OF_SOURCES, contracted_dags
from daybook.core.errors import Refused
from daybook.core.postgres import Connection, connect, scalars
from daybook.core.site import Site
from daybook.core.sources import PostgresSource, Source
from daybook.extract.postgres.log import setup
from daybook.ledger import erasure, landings, slots
from daybook.operations.airflow_api import Airflow
from daybook.operations.onboarding import project_files
from daybook.operations.onboarding.choices import Choice, choose
from daybook.warehouse import access

LOGIN_PARTS = ("host", "port", "user", "password", "dbname")


@dataclass(frozen=True)
class Survey:
    """What a database has shown of itself. `login` is the body of its Airflow Connection."""

    name: str
    choices: list[Choice]
    reserved_words: set[str]
    login: dict[str, Any]


def survey(name: str, url: str, schemas: list[str], in_dbt: set[str]) -> Survey:
    try:
        with connect(url) as db:
            reserved_words = set(scalars(db, "select word from pg_get_keywords() where catcode in ('R', 'T')"))
            choices = choose(db, name, schemas, in_dbt)
            return Survey(name, choices, reserved_words, _login(f"source_{name}", url, db.info))
    except psycopg.ProgrammingError:  # its message would quote the URL
        raise Refused("That is not a Postgres URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE.") from None
    except psycopg.OperationalError as error:
        raise Refused(f"Cannot connect to {name}: {error}\nCheck the URL.") from None


def add(site: Site, airflow: Airflow, found: Survey, timezone: str | None) -> PostgresSource:
    """Store the login, make the raw tables, and write the files."""
    tables = {choice.name: choice.entry for choice in found.choices if choice.entry}
    if not tables:
        raise Refused("No table has a key that this role can read. Grant it select, or add a primary key.")
    written: dict[str, Any] = {"connection": found.login["connection_id"]}
    if {f"{found.name}_{kind}" for kind in OF_SOURCES} & set(contracted_dags(site)):
        written["dags"] = f"{found.name}_source"
    written["timezone"] = timezone or site.settings.timezone.key
    written["tables"] = tables
    with checking("the options"):
        source = PostgresSource.model_validate(written | {"name": found.name})

    airflow.call("DELETE", "connections", source.connection)
    airflow.call("POST", "connections", body=found.login)
    with site.warehouse() as db:
        for table in source.tables.values():
            access.prepare_raw(db, table)
    for path, text in project_files.files_of(site.settings, source, written, found.reserved_words).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return source


def remove(site: Site, source: Source) -> None:
    home = site.settings.home
    models = site.settings.dbt_project / "models"
    staging = models / "staging" / source.name
    others = [path for path in models.rglob("*.sql") if staging not in path.parents]
    if readers := [str(path.relative_to(models)) for path in others if f"stg_{source.name}__" in path.read_text()]:
        remedy = "Delete them, and what reads them, first; see docs/sources.md."
        raise Refused(f"These models read {source.name}: {', '.join(readers)}. {remedy}")
    with landings.alone(site, source.name) as db:
        if isinstance(source, PostgresSource) and (source.capture == "log" or slots.of_source(db, source.name)):
            _drop_slot(site, db, source)
        # No run of its DAGs will ever close their incidents.
        erasure.forget_dags(db, source.dag_ids)
    (home / source.file).unlink()
    for folder in (staging, home / "include" / "expectations" / source.name):
        shutil.rmtree(folder, ignore_errors=True)


def offer_the_log(url: str, source: PostgresSource) -> str:
    with connect(url) as db:
        return setup.offer(db, source)


def _drop_slot(site: Site, db: Connection, source: PostgresSource) -> None:
    try:
        setup.remove(site, db, source)
    except psycopg.OperationalError:
        raise Refused(
            f"{source.name} cannot be reached, so its slot {setup.slot_name(site, source.name)} cannot be dropped,"
            f" and would fill its disk. Nothing was removed. If that server is gone for good, delete {source.file}."
        ) from None


def _login(connection_id: str, url: str, info: psycopg.ConnectionInfo) -> dict[str, Any]:
    """The login that just worked, also where its password came from PGPASSWORD or ~/.pgpass."""
    extra = {key: value for key, value in conninfo_to_dict(url).items() if key not in LOGIN_PARTS}
    return {
        "connection_id": connection_id,
        "conn_type": "postgres",
        "host": info.host,
        "port": info.port,
        "login": info.user,
        "password": info.password,
        "schema": info.dbname,
        "extra": json.dumps(extra),
    }

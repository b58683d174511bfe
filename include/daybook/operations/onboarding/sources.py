"""Adds a database or dropped files to the project as a source, and takes a source out again."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import psycopg
from psycopg.conninfo import conninfo_to_dict

from daybook.core import extras
from daybook.core.config import checking
from daybook.core.contracts import OF_SOURCES, contracted_dags
from daybook.core.errors import DaybookError, NotYet, Refused
from daybook.core.file_forms import Layout, Spelling
from daybook.core.postgres import Connection, connect, scalars
from daybook.core.site import Site
from daybook.core.sources import KINDS, PostgresSource, Source
from daybook.extract.postgres.catalog import PostgresCatalog
from daybook.extract.postgres.log import setup
from daybook.ledger import erasure, landings, slots
from daybook.operations.airflow_api import Airflow
from daybook.operations.onboarding import project_files, samples
from daybook.operations.onboarding.choices import Choice, choose
from daybook.warehouse import access

LOGIN_PARTS = ("host", "port", "user", "password", "dbname", "database")
URLS = "Write postgresql:// or mysql://, then USER:PASSWORD@HOST:PORT/DATABASE."


@dataclass(frozen=True)
class Survey:
    """What a source has shown of itself. `head` starts its file, and `login` is the body of its Airflow Connection."""

    name: str
    choices: list[Choice]
    head: dict[str, Any]
    login: dict[str, Any] = field(default_factory=dict)


def survey(name: str, url: str, schemas: list[str], in_dbt: set[str]) -> Survey:
    head = {"connection": f"source_{name}"}
    if url.startswith(("mysql://", "mariadb://")):
        extras.require("mysql")
        from daybook.extract.mysql import connecting
        from daybook.extract.mysql.catalog import MySqlCatalog

        try:
            with connecting.connect(url) as db:
                choices = choose(MySqlCatalog(db), name, schemas, in_dbt)
        except (DaybookError, NotYet, ValueError) as error:
            raise Refused(f"Cannot connect to {name}. {URLS if isinstance(error, ValueError) else error}") from None
        return Survey(name, choices, {"kind": "mysql"} | head, _login(name, "mysql", connecting.login_of(url)))
    try:
        with connect(url) as db:
            # The login that just worked, also where its password came from PGPASSWORD or ~/.pgpass.
            login = conninfo_to_dict(url) | {part: getattr(db.info, part) for part in LOGIN_PARTS[:-1]}
            return Survey(
                name, choose(PostgresCatalog(db), name, schemas, in_dbt), head, _login(name, "postgres", login)
            )
    except psycopg.ProgrammingError:  # its message would quote the URL
        raise Refused(f"That is neither a file nor a database's URL. {URLS}") from None
    except psycopg.OperationalError as error:
        raise Refused(f"Cannot connect to {name}: {error}\nCheck the URL.") from None


def survey_sample(
    site: Site, name: str, file: Path, folder: str | None, zone: ZoneInfo, spelling: Spelling, layout: Layout
) -> Survey:
    """`folder` is where a day's files are dropped."""
    folder = (folder or f"{site.settings.lake_url}/_drop/{name}/{{day}}").rstrip("/")
    choice = samples.choose(file, name, f"{folder}/*", zone, spelling, layout)
    choice.notes.append(f"each day's files go in {folder}/, and then an empty _SUCCESS")
    return Survey(name, [choice], {"kind": "files", "inputs": {"drop": {"marker": f"{folder}/_SUCCESS"}}})


def add(site: Site, airflow: Airflow, found: Survey, timezone: str | None) -> tuple[Source, list[str]]:
    """Store the login, make the raw tables, and write the files. Also returns the columns that staging renames."""
    tables = {choice.name: choice.entry for choice in found.choices if choice.entry}
    if not tables:
        raise Refused("No table has a key that this role can read. Grant it select, or add a primary key.")
    written = dict(found.head)
    if {f"{found.name}_{kind}" for kind in OF_SOURCES} & set(contracted_dags(site)):
        written["dags"] = f"{found.name}_source"
    written["timezone"] = timezone or site.settings.timezone.key
    written["tables"] = tables
    with checking("the options"):
        source = KINDS[written.get("kind", "postgres")].model_validate(written | {"name": found.name})

    if found.login:
        airflow.call("DELETE", "connections", source.connection)
        airflow.call("POST", "connections", body=found.login)
    with site.warehouse() as db:
        reserved_words = set(scalars(db, "select word from pg_get_keywords() where catcode in ('R', 'T')"))
        for table in source.tables.values():
            access.prepare_raw(db, table)
    files = project_files.files_of(site.settings, source, written, reserved_words)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return source, project_files.renamings(source, reserved_words) if len(files) > 1 else []


def offer_the_log(url: str, source: PostgresSource) -> str:
    with connect(url) as db:
        return setup.offer(db, source)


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


def _drop_slot(site: Site, db: Connection, source: PostgresSource) -> None:
    try:
        setup.remove(site, db, source)
    except psycopg.OperationalError:
        raise Refused(
            f"{source.name} cannot be reached, so its slot {setup.slot_name(site, source.name)} cannot be dropped,"
            f" and would fill its disk. Nothing was removed. If that server is gone for good, delete {source.file}."
        ) from None


def _login(name: str, kind: str, parts: dict[str, Any]) -> dict[str, Any]:
    return {
        "connection_id": f"source_{name}",
        "conn_type": kind,
        "host": parts["host"],
        "port": parts["port"],
        "login": parts["user"],
        "password": parts["password"],
        "schema": parts.get("dbname") or parts.get("database"),
        "extra": json.dumps({key: value for key, value in parts.items() if key not in LOGIN_PARTS}),
    }

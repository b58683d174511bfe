"""Commands that add and remove sources."""

import json
import re
import shutil
from typing import Annotated, Any

import psycopg
import typer
from psycopg.conninfo import conninfo_to_dict

from daybook import raw
from daybook.cli.output import console, step
from daybook.connections import open_site
from daybook.errors import Refused
from daybook.postgres import connect
from daybook.settings import validated
from daybook.site import Site
from daybook.sources import Source, find_source

app = typer.Typer(help="Add and remove sources.", no_args_is_help=True)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="Small letters, digits and _.")],
    url: Annotated[str, typer.Argument(help="postgresql://USER:PASSWORD@HOST/DATABASE, for a role that only reads.")],
    schema: Annotated[list[str] | None, typer.Option(help="Take only this schema. May be repeated.")] = None,
    timezone: Annotated[
        str | None, typer.Option(help="Of its timestamps without a zone. By default the business zone.")
    ] = None,
) -> None:
    """Read a Postgres database's catalog, and write its source file and staging models."""
    from daybook.airflow_api import Airflow
    from daybook.cli import follow
    from daybook.onboarding import choices, project_files

    site, airflow = open_site(), Airflow()
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", name):
        raise Refused(
            f"{name!r} cannot name a source. Use up to 24 small letters, digits and _, starting with a letter."
        )
    if name in site.sources:
        raise Refused(
            f"There is a source {name} already. Edit {site.sources[name].file}, or:  daybook source remove {name}"
        )
    try:
        with connect(url) as db:
            chosen = choices.choose(db, name, schema or [])
            reserved = {
                row.word for row in db.execute("select word from pg_get_keywords() where catcode in ('R', 'T')")
            }
            login = _connection(f"source_{name}", url, db.info)
    except psycopg.ProgrammingError:  # its message would quote the URL
        raise Refused("That is not a Postgres URL. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE.") from None
    except psycopg.OperationalError as error:
        raise Refused(f"Cannot connect to {name}: {error}\nCheck the URL.") from None
    for each in chosen:
        console.print(f"{each.origin} → raw_{name}.{each.name}" if each.spec else each.origin, style="bold")
        console.print(*(f"    {note}" for note in each.notes), sep="\n")
    tables = {each.name: each.spec for each in chosen if each.spec}
    if not tables:
        raise Refused("No table has a key that this role can read. Grant it select, or add a primary key.")

    is_taken = any(source.dags == name for source in site.sources.values()) or name == "report_cfo"
    written = {"connection": login["connection_id"], **({"dags": f"{name}_source"} if is_taken else {})}
    written |= {"timezone": timezone or site.settings.timezone.key, "tables": tables}
    source = validated(Source, written | {"name": name}, "the options")
    airflow.call("DELETE", "connections", source.connection)
    airflow.call("POST", "connections", body=login)
    with site.warehouse() as db:
        for table in source.tables.values():
            raw.ensure(db, table, table.columns)
            raw.protect(db, table)
    for path, text in project_files.files_of(site.settings, source, written, reserved).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    with step(f"Parse {source.daily_dag} and {source.reconcile_dag}"):
        _parse_again(site)
        for dag in (source.daily_dag, source.reconcile_dag):
            follow.known_dag(airflow, dag)
    start = site.settings.start_date
    console.print(
        f"Wrote {source.file} and dbt_project/models/staging/{name}. "
        f"The password is in Airflow's Connection {source.connection}.\n"
        f"Look them over, then load the history:  daybook run {start} LAST_DAY --source {name}"
    )


@app.command()
def remove(name: str) -> None:
    """Remove a source's file, checks and staging models. Its lake objects and raw tables are kept."""
    site = open_site()
    source, models = find_source(site.sources, name), site.settings.dbt_project / "models"
    own = models / "staging" / name
    users = [path for path in models.rglob("*.sql") if own not in path.parents and f"stg_{name}__" in path.read_text()]
    if users:
        listed = ", ".join(str(path.relative_to(models)) for path in users)
        raise Refused(
            f"These models read {name}: {listed}. Delete them, and what reads them, first; see docs/sources.md."
        )
    (site.settings.home / source.file).unlink()
    for folder in (own, site.settings.home / "include" / "expectations" / name):
        shutil.rmtree(folder, ignore_errors=True)
    _parse_again(site)
    console.print(f"Removed {name}. Its lake objects, raw tables and Connection are kept.")


def _parse_again(site: Site) -> None:
    for path in site.settings.home.glob("dags/*.py"):
        path.touch()


def _connection(connection_id: str, url: str, info: psycopg.ConnectionInfo) -> dict[str, Any]:
    """The login that just worked, also where its password came from PGPASSWORD or ~/.pgpass."""
    login = {"host": info.host, "port": info.port, "login": info.user, "password": info.password, "schema": info.dbname}
    extra = {
        key: value
        for key, value in conninfo_to_dict(url).items()
        if key not in ("host", "port", "user", "password", "dbname")
    }
    return {"connection_id": connection_id, "conn_type": "postgres", "extra": json.dumps(extra), **login}

"""Takes a demo out of a project: its files, and all that its rows left in the warehouse and the lake."""

import re
import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from psycopg import errors

from daybook.core.contracts import contracted_dags, required_contract
from daybook.core.errors import Refused
from daybook.core.extensions import Demo
from daybook.core.postgres import Connection, connect, names, sql
from daybook.core.site import Site
from daybook.lake import paths
from daybook.ledger import erasure, locks
from daybook.operations.airflow_api import Airflow
from daybook.operations.project import template
from daybook.transform import dbt, dbt_internals, parsing
from daybook.transform.dbt_internals import Node
from daybook.warehouse import schemas

# dbt needs a profile to parse a project, and connects to nothing.
NO_LOGIN = "postgresql://nobody@localhost/none"


@dataclass(frozen=True)
class Removal:
    """All that goes with a demo."""

    demo: Demo
    files: list[str]
    dags: list[str]
    # Each table that dbt builds for it, with its schema.
    tables: dict[str, str]


def plan(site: Site, demo: Demo) -> Removal:
    """Refuses, by name, whatever of the user's would break or be lost."""
    files = [name for name in demo.files if (site.settings.home / name).exists()]
    source = site.sources.get(demo.source)
    dags = [*source.dag_ids, *demo.dags] if source else demo.dags
    nodes = _parse(site)
    own_files = {name.removeprefix("dbt_project/") for name in files}
    own = {node_id: node for node_id, node in nodes.items() if node.file in own_files}

    problems = []
    for node_id, node in nodes.items():
        crossing = [nodes[parent].name for parent in node.parents if (parent in own) != (node_id in own)]
        if crossing and node_id in own:
            problems.append(f"dbt_project/{node.file} is a file of the demo, and reads your {crossing[0]}. Rename it.")
        elif crossing:
            problems.append(f"dbt_project/{node.file} reads the demo's {crossing[0]}. Change it or delete it.")
        elif node_id not in own and node.described_in in own_files:
            problems.append(f"dbt_project/{node.described_in} describes your {node.name}. Move that to another file.")
    for dag in site.settings.contracts.keys() & set(dags):
        problems.append(f"`contracts` in daybook.yml names {dag}. Take that out.")
    for other in site.sources.values():
        waited_for = [each.dag for each in other.inputs.values() if each.dag in dags]
        if other is not source and (waited_for or other.connection == demo.source):
            problems.append(f"{other.file} needs the demo's DAG or Connection. Change it or delete it.")
    tables = {node.table: node.schema for node in own.values() if node.table}
    problems += _followers(site, tables.keys(), files, dags)
    if problems:
        raise Refused("\n".join(["Nothing was removed.", *dict.fromkeys(problems)]))
    return Removal(demo, files, dags, tables)


def _followers(site: Site, tables: Collection[str], own_files: list[str], own_dags: list[str]) -> Iterator[str]:
    """The user's DAGs that would wait for ever."""
    for dag in sorted(set(contracted_dags(site)) - set(own_dags)):
        for table in sorted(set(required_contract(site, dag).tables) & set(tables)):
            yield f"include/contracts/{dag}.yml waits for the demo's {table}. Change it or delete it."
    for path in sorted(site.settings.home.glob("dags/**/*.py")):
        name = str(path.relative_to(site.settings.home))
        named = re.findall(r"\banalytics\.(\w+)", path.read_text(encoding="utf-8"))
        for table in sorted(set(named) & set(tables)) if name not in own_files else ():
            yield f"{name} names the demo's analytics.{table}. Change it or delete it."


def _parse(site: Site) -> dict[str, Node]:
    variables = dbt.project_environment(site.settings) | dbt.login_environment(NO_LOGIN)
    with tempfile.TemporaryDirectory() as target:
        command = ["parse", *parsing.date_flags(site.settings)]
        return dbt_internals.parsed_nodes(dbt.result_of(dbt.invoke(command, variables, Path(target))))


@contextmanager
def paused(airflow: Airflow, dags: list[str]) -> Iterator[None]:
    """Pause these DAGs, and wait until none of their tasks runs. If the block fails, they go on as before."""
    running = [name for name in dags if (dag := airflow.dag(name)) and not dag.is_paused]
    try:
        for name in running:
            airflow.set_paused(name, True)
        while any(task.dag_id in dags for task in airflow.tasks(state=["queued", "running"])):
            time.sleep(0.5)
        yield
    except BaseException:
        for name in running:
            airflow.set_paused(name, False)
        raise


def remove_data(site: Site, removal: Removal, analyst_url: str) -> None:
    """For when none of its DAGs is running. Every step can be repeated."""
    source = removal.demo.source
    with locks.locked(site, "demo remove") as db, db.transaction():
        _drop_tables(db, removal)
        for schema in (f"raw_{source}", f"versions_{source}"):
            both = names([schema, schemas.MASKED + schema])
            db.execute(sql("drop schema if exists {both} cascade", both=both))
        erasure.forget_source(site.lake, db, source, list(removal.tables))
        erasure.forget_dags(db, removal.dags)
    with connect(analyst_url) as db:
        for table in removal.tables:
            schemas.drop_relation(db, db.info.user, table)
    for prefix in paths.of_source(source):
        site.lake.delete_all(prefix)
    for prefix in removal.demo.reports:
        site.reports.delete_all(prefix)


def _drop_tables(db: Connection, removal: Removal) -> None:
    try:
        for table, schema in removal.tables.items():
            schemas.drop_relation(db, schemas.CHANGES, schemas.table_for(f"{schema}.{table}"))
            for place in (schemas.ANALYTICS, schema):
                schemas.drop_relation(db, place, table)
    except errors.DependentObjectsStillExist as error:
        raise Refused(f"Nothing was removed, because {error.diag.message_detail}. Drop that first.") from None


def remove_files(home: Path, removal: Removal) -> None:
    """The extension goes last, so that the command can be run again after a crash."""
    for name in sorted(removal.files, key=lambda name: name.endswith("extension.py")):
        path = home / name
        path.unlink()
        shutil.rmtree(path.parent / "__pycache__", ignore_errors=True)
        for folder in Path(name).parents:
            if str(folder) in template.FOLDERS or any((home / folder).iterdir()):
                break
            (home / folder).rmdir()
    # dbt's output from the analyst's own runs, which it writes afresh.
    shutil.rmtree(home / "dbt_project" / "target", ignore_errors=True)

"""Run once by the process that tasks are forked from, so that no task pays for imports or for first uses."""

import contextlib
import gc
import inspect
from importlib import import_module

from airflow.sdk.listener import get_listener_manager
from dbt.contracts.graph.manifest import Manifest
from dbt.parser.manifest import extended_mashumuro_decoder
from dbt_common.clients.jinja import template_cache

from daybook import dbt
from daybook.lake.store import session

MODULES = """
    airflow.dag_processing.bundles.local airflow.dag_processing.dagbag airflow.providers.standard.decorators.python
    airflow.sdk.execution_time.task_runner daybook.extract.daily daybook.extract.reconcile daybook.load
    daybook.orchestration.dags daybook.orchestration.extracting daybook.orchestration.reports
    daybook.orchestration.tasks daybook.orchestration.waiting daybook.publish.events daybook.publish.publication
    daybook.readiness daybook.report.cfo dbt.adapters.postgres dbt.cli.main dbt.task.build pyarrow.acero
    sqlalchemy.dialects.postgresql.psycopg2
"""


def warm_dbt() -> None:
    """dbt generates its serialisers and compiles each macro on first use, which is half of a small build."""
    data = (dbt.target_dir() / "partial_parse.msgpack").read_bytes()
    manifest = Manifest.from_msgpack(data, decoder=extended_mashumuro_decoder)
    manifest.build_flat_graph()
    for macro in manifest.macros.values():
        template_cache.get_node_template(macro)


for module in MODULES.split():
    import_module(module)
get_listener_manager()
session().client("s3", aws_access_key_id="unused", aws_secret_access_key="unused").get_paginator("list_objects_v2")
inspect.getmodule(inspect.currentframe(), "fill the cache of module paths, which dbt's adapter walks")
with contextlib.suppress(Exception):  # only a head start: a stale or missing cache must not stop the workers
    warm_dbt()

# The collector would otherwise walk, and so copy, all of these objects in every task.
gc.freeze()

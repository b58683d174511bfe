"""Run once by the process that tasks are forked from, so that no task pays for imports or for first uses."""

import contextlib
import gc
from importlib import import_module

from daybook.core.s3_login import session
from daybook.orchestration import airflow_internals
from daybook.transform import dbt, dbt_internals

MODULES = [
    "daybook.extract.daily",
    "daybook.extract.reconcile",
    "daybook.load.loading",
    "daybook.operations.gate",
    "daybook.operations.readiness",
    "daybook.orchestration.dags",
    "daybook.orchestration.tasks",
    "daybook.publish.events",
    "daybook.web.pages",
    "pyarrow.acero",
    "sqlalchemy.dialects.postgresql.psycopg2",
]

airflow_internals.warm_up()
for module in MODULES:
    import_module(module)
session().client("s3", aws_access_key_id="unused", aws_secret_access_key="unused").get_paginator("list_objects_v2")
with contextlib.suppress(Exception):  # only a head start: a stale or missing cache must not stop the workers
    dbt_internals.warm_up(dbt.target_dir())
dbt_internals.spare_the_stack()

# The collector would otherwise walk, and so copy, all of these objects in every task.
gc.freeze()

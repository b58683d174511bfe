"""Imported once by the process that tasks are forked from, so that no task pays for these imports."""

import gc

import airflow.sdk.execution_time.task_runner  # noqa: F401
import dbt.adapters.postgres
import dbt.cli.main
import dbt.task.build  # noqa: F401

import daybook.extract.reconcile
import daybook.load
import daybook.orchestration.reports
import daybook.orchestration.tasks
import daybook.publish.publication
import daybook.report.cfo  # noqa: F401

# The collector would otherwise walk, and so copy, all of these objects in every task.
gc.freeze()

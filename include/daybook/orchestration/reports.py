"""Tasks for a DAG that builds dbt models on the published tables."""

from typing import Any

from airflow.sdk import Context, task
from cosmos.airflow.task_group import DbtTaskGroup
from cosmos.config import ExecutionConfig, ProjectConfig, RenderConfig
from cosmos.constants import InvocationMode, LoadMode, TestBehavior

from daybook.core.settings import load_settings
from daybook.ledger import builds, publications
from daybook.orchestration.connections import open_site
from daybook.orchestration.runs import current_run
from daybook.orchestration.transform import COSMOS_ARGS, profile
from daybook.transform import dbt, run_dates


@task
def latest_publication() -> int:
    """The id of the latest publication, for `run.changes(up_to=...)`. Models built after this task hold all of it."""
    with current_run() as run, run.site.warehouse() as db:
        latest = publications.last_publication(db)
        publication_id = latest.publication_id if latest else 0
        run.summary = f"up to publication {publication_id}"
        return publication_id


def report_models(*select: str) -> DbtTaskGroup:
    """A task for each model that these dbt selectors pick; by default, for each model in models/reports."""
    settings = load_settings()
    return DbtTaskGroup(
        group_id="reports",
        project_config=ProjectConfig(settings.dbt_project, manifest_path=dbt.manifest_file(), install_dbt_deps=False),
        profile_config=profile(settings),
        execution_config=ExecutionConfig(invocation_mode=InvocationMode.DBT_RUNNER),
        render_config=RenderConfig(
            load_method=LoadMode.DBT_MANIFEST,
            select=list(select) or [dbt.REPORTS],
            test_behavior=TestBehavior.BUILD,
            emit_datasets=False,
        ),
        operator_args={**COSMOS_ARGS, "interceptors": [_log_in]},
    )


def _log_in(context: Context, operator: Any) -> None:
    # Set here, after Airflow has stored the rendered templates, so that the password is not among them.
    site = open_site()
    operator.env = dbt.production_environment(site)
    operator.cache_dir = dbt.cache_dir()
    project = site.settings.dbt_project
    if run_dates.are_read_at_parse(project) or run_dates.are_read_in(project / "models" / "reports"):
        with site.warehouse() as db:
            days = builds.latest_days(db)
        if days:
            operator.vars = {"run_date": str(days.first), "end_date": str(days.last)}
            # Or these would go into the cache that runs share.
            operator.partial_parse = False

"""The tasks of the CFO's report."""

from typing import Any

from airflow.sdk import task
from cosmos.airflow.task_group import DbtTaskGroup
from cosmos.config import ExecutionConfig, ProjectConfig, RenderConfig
from cosmos.constants import InvocationMode, LoadMode, TestBehavior

from daybook import dbt
from daybook.orchestration.alerting import recover
from daybook.orchestration.runs import connection_url, current_run
from daybook.orchestration.transform import COSMOS_ARGS, profile
from daybook.settings import Settings
from daybook.site import Site


@task
def read_ledger() -> int:
    """Fix the publication to report up to. The Asset event is only a wake-up, and several may have merged."""
    from daybook import ledger

    with current_run() as run, run.site.warehouse() as db:
        latest = ledger.last_publication(db)
        publication_id = int(latest.publication_id) if latest else 0
        run.summary = f"reporting up to publication {publication_id}"
        return publication_id


def report_models(settings: Settings) -> DbtTaskGroup:
    return DbtTaskGroup(
        group_id="reports",
        project_config=ProjectConfig(
            settings.dbt_project, manifest_path=dbt.target_dir() / "manifest.json", install_dbt_deps=False
        ),
        profile_config=profile(settings),
        execution_config=ExecutionConfig(invocation_mode=InvocationMode.DBT_RUNNER),
        render_config=RenderConfig(
            load_method=LoadMode.DBT_MANIFEST,
            select=["tag:reports"],
            test_behavior=TestBehavior.BUILD,
            emit_datasets=False,
        ),
        operator_args={**COSMOS_ARGS, "interceptors": [_log_in]},
    )


def _log_in(context: Any, operator: Any) -> None:
    # Set here, after Airflow has stored the rendered templates, so that the password is not among them.
    operator.env = dbt.production_environment(Site(url_of=connection_url))
    operator.cache_dir = dbt.target_dir().parent


@task
def write_report(publication_id: int) -> None:
    """Write a CSV file and a page for each day that has changed since the last report."""
    from daybook.report import cfo

    with current_run() as run:
        run.summary = cfo.write_reports(run.site, publication_id)
        recover(run)

"""The same stages, models and checks, with dbt run the usual Cosmos ways: a DbtTaskGroup, and WATCHER mode."""

import contextlib
import json
from typing import Any

from airflow.sdk import DAG, task
from cosmos import DbtTaskGroup, ExecutionConfig, ProjectConfig, RenderConfig
from cosmos.constants import ExecutionMode, InvocationMode, LoadMode

from daybook.core.settings import load_settings, state_dir
from daybook.orchestration.extracting import extract
from daybook.orchestration.runs import current_run
from daybook.orchestration.stages import publish
from daybook.orchestration.timetable import BusinessDayTimetable
from daybook.orchestration.transform import profile
from daybook.transform import dbt

settings = load_settings()
BUILD = state_dir() / "build.json"


@task
def load() -> None:
    """Load, and open the build that the task group will do. One run at a time, so nothing needs the lock."""
    from daybook.load.loading import load
    from daybook.transform.build import Request, transform

    def hand_over(flags: list[str], environment: dict[str, str], manifest: Any) -> None:
        BUILD.write_text(json.dumps(environment | {"DBT_EXCLUDE_RESOURCE_TYPES": "unit_test"}))
        raise StopIteration

    with current_run() as run, contextlib.suppress(StopIteration):
        load(run.site)
        transform(run.site, Request(run.days), builder=hand_over)


@task
def audit() -> None:
    from daybook.operations.gate import audit

    with current_run() as run, run.site.warehouse() as db:
        db.execute(
            "update daybook.builds set finished_at = now(),"
            " models = (select models from daybook.builds where models is not null order by build_id desc limit 1)"
            " where finished_at is null"
        )
        audit(run.site)


def join_build(context: Any, operator: Any) -> None:
    operator.env = json.loads(BUILD.read_text())


for name, mode in (("cosmos_default", ExecutionMode.LOCAL), ("cosmos_watcher", ExecutionMode.WATCHER)):
    with DAG(name, schedule=BusinessDayTimetable.of(settings), params={"business_date": ""}, max_active_runs=1):
        models = DbtTaskGroup(
            group_id="models",
            project_config=ProjectConfig(
                settings.dbt_project, manifest_path=dbt.target_dir() / "manifest.json", install_dbt_deps=False
            ),
            profile_config=profile(settings),
            execution_config=ExecutionConfig(execution_mode=mode, invocation_mode=InvocationMode.DBT_RUNNER),
            render_config=RenderConfig(
                load_method=LoadMode.DBT_MANIFEST, exclude=["tag:reports", "path:seeds"], emit_datasets=False
            ),
            operator_args={"interceptors": [join_build], "emit_datasets": False},
        )
        extract("shop") >> load() >> models >> audit() >> publish()

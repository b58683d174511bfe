"""The Cosmos operator that runs `dbt build` under the warehouse's lock."""

from functools import partial
from typing import Any

from airflow.sdk import Context
from cosmos.config import ProfileConfig
from cosmos.constants import InvocationMode

from daybook.core.settings import Settings, load_settings
from daybook.orchestration.cosmos_internals import BuildOperator
from daybook.orchestration.runs import current_run
from daybook.transform import build

COSMOS_ARGS = {
    # Private models must not signal anything before the gate.
    "emit_datasets": False,
    "install_deps": False,
    "should_store_compiled_sql": False,
}


def profile(settings: Settings) -> ProfileConfig:
    return ProfileConfig("daybook", "prod", profiles_yml_filepath=settings.dbt_project / "profiles.yml")


class Transform(BuildOperator):
    """Builds every model that is not a report, over all that has been loaded."""

    def execute(self, context: Context, **kwargs: Any) -> None:
        with current_run() as run:
            request = build.Request(
                days=run.days if run.has_days and not run.flag("adds_no_day") else None,
                source=run.source,
                full_refresh=run.flag("full_refresh"),
                rebuild=context["params"].get("rebuild") or [],
                reuse=run.may_reuse,
            )
            results = build.transform(run.site, request, partial(self.build, context))
            run.summary = results.splitlines()[0]
            print(results)


def transform() -> Transform:
    settings = load_settings()
    return Transform(
        task_id="transform",
        project_dir=str(settings.dbt_project),
        profile_config=profile(settings),
        invocation_mode=InvocationMode.DBT_RUNNER,
        # The project comes parsed, so Cosmos need not carry dbt's cache to and fro.
        partial_parse=False,
        **COSMOS_ARGS,
    )

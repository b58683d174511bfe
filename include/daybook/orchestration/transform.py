"""The Cosmos operator that runs `dbt build` under the warehouse's lock."""

from typing import Any

from cosmos.config import ProfileConfig
from cosmos.constants import InvocationMode
from cosmos.operators.local import DbtBuildLocalOperator

from daybook import dbt
from daybook.orchestration.runs import current_run
from daybook.settings import Settings
from daybook.transform import transform

COSMOS_ARGS = {
    # Private models must not signal anything before the gate.
    "emit_datasets": False,
    "install_deps": False,
    "should_store_compiled_sql": False,
}


def profile(settings: Settings) -> ProfileConfig:
    return ProfileConfig("daybook", "prod", profiles_yml_filepath=settings.dbt_project / "profiles.yml")


class Transform(DbtBuildLocalOperator):  # type: ignore[misc]
    def __init__(self, *, settings: Settings, has_days: bool, **kwargs: Any) -> None:
        self.has_days = has_days
        super().__init__(
            project_dir=str(settings.dbt_project),
            profile_config=profile(settings),
            invocation_mode=InvocationMode.DBT_RUNNER,
            cache_dir=dbt.target_dir().parent,
            **COSMOS_ARGS,
            **kwargs,
        )

    def execute(self, context: Any, **kwargs: Any) -> None:
        def build(flags: list[str], environment: dict[str, str]) -> Any:
            # run_date goes in the environment: a new --vars value would make dbt parse the whole project again.
            command, inherited = self.build_cmd(context=context, cmd_flags=flags)
            return self.run_command(cmd=command, env=inherited | environment, context=context)

        with current_run() as run:
            results = transform(
                run.site,
                run.days if self.has_days else None,
                full_refresh=run.flag("full_refresh"),
                reuse=run.may_reuse,
                builder=build,
            )
            run.summary = results.splitlines()[0]
            print(results)
            run.note(results)

    def handle_exception_dbt_runner(self, result: Any) -> None:
        """`transform` reads the result itself, to tell bad data from a lost connection."""

    def calculate_openlineage_events_completes(self, *args: Any, **kwargs: Any) -> bool:
        """Cosmos would work out lineage that nothing reads, at the cost of a second."""
        return False

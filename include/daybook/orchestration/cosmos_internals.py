"""All that leans on methods of Cosmos's that it does not promise to keep. Read this file when raising its version.

Daybook holds a lock around dbt, sets dbt's flags at run time and reads its result. No public operator allows that.
"""

from typing import Any

from cosmos.operators.local import DbtBuildLocalOperator


class BuildOperator(DbtBuildLocalOperator):  # type: ignore[misc]
    """`dbt build`, for a subclass whose `execute` decides when and how to call it."""

    def build(self, context: Any, flags: list[str], variables: dict[str, str]) -> Any:
        """Returns dbt's own result, also when that is a failure."""
        command, inherited = self.build_cmd(context=context, cmd_flags=flags)
        return self.run_command(cmd=command, env=inherited | variables, context=context)

    def handle_exception_dbt_runner(self, result: Any) -> None:
        """The caller reads the result itself, to tell bad data from a lost connection."""

    def calculate_openlineage_events_completes(self, *args: Any, **kwargs: Any) -> bool:
        """Cosmos would work out lineage that nothing reads, at the cost of a second."""
        return False

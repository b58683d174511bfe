"""All that leans on methods of Cosmos's that it does not promise to keep. Read this file when raising its version.

Daybook holds a lock around dbt, sets dbt's flags at run time and reads its result. No public operator allows that.
"""

from contextlib import chdir
from typing import Any

from cosmos.operators.local import DbtBuildLocalOperator

from daybook.transform import dbt


class BuildOperator(DbtBuildLocalOperator):  # type: ignore[misc]
    """`dbt build`, for a subclass whose `execute` decides when and how to call it."""

    def build(self, context: Any, flags: list[str], variables: dict[str, str], manifest: Any) -> Any:
        """Returns dbt's own result, also when that is a failure."""
        self.manifest = manifest
        command, inherited = self.build_cmd(context=context, cmd_flags=flags)
        return self.run_command(cmd=command, env=inherited | variables, context=context)

    def run_dbt_runner(self, command: list[str], env: dict[str, str], cwd: str, **kwargs: Any) -> Any:
        """Cosmos would have dbt parse the project again, and so lose what Daybook has set on its models."""
        with chdir(cwd):
            return dbt.run([*command[1:], dbt.SILENT], env, self.manifest, dbt.print_progress)

    def handle_exception_dbt_runner(self, result: Any) -> None:
        """The caller reads the result itself, to tell bad data from a lost connection."""

    def calculate_openlineage_events_completes(self, *args: Any, **kwargs: Any) -> bool:
        """Cosmos would work out lineage that nothing reads, at the cost of a second."""
        return False

"""Has dbt read the project, with its packages."""

from contextlib import chdir
from typing import TYPE_CHECKING

from daybook.core.config import read_yaml
from daybook.core.days import Days
from daybook.core.errors import DaybookError
from daybook.core.settings import Settings
from daybook.transform import dbt, run_dates

if TYPE_CHECKING:
    from dbt.cli.main import dbtRunnerResult

PACKAGE_FILES = ["packages.yml", "dependencies.yml", "package-lock.yml"]


def date_flags(settings: Settings, days: Days | None = None) -> list[str]:
    """A new `--vars` would make dbt parse every file again, so the days are left out where they can be."""
    if not run_dates.are_read_at_parse(settings.dbt_project):
        return []
    return [run_dates.as_flag(days or Days(settings.start_date, settings.start_date))]


def require_readable(settings: Settings, variables: dict[str, str]) -> None:
    outcome = parse(settings, variables, None, write_manifest=True)
    if not outcome.success:
        raise DaybookError(f"dbt cannot read the project: {outcome.exception}")


def parse(settings: Settings, variables: dict[str, str], days: Days | None, write_manifest: bool) -> "dbtRunnerResult":
    """The manifest is what analysts defer to, and what Cosmos renders reports from."""
    if failed := install_packages(settings, variables):
        return failed
    writing = "--write-json" if write_manifest else "--no-write-json"
    return dbt.invoke(["parse", writing, *date_flags(settings, days)], variables)


def install_packages(settings: Settings, variables: dict[str, str]) -> "dbtRunnerResult | None":
    """Run `dbt deps` if the list of packages is newer than their folder. Returns its outcome if that is a failure."""
    project = settings.dbt_project
    listed = [path.stat().st_mtime for name in PACKAGE_FILES for path in project.glob(name)]
    if not listed:
        return None
    folder = project / read_yaml(project / "dbt_project.yml").get("packages-install-path", "dbt_packages")
    if folder.exists() and folder.stat().st_mtime >= max(listed):
        return None
    with chdir(project):
        outcome = dbt.run(["deps", f"--log-path={dbt.target_dir()}", "--quiet"], variables)
    return None if outcome.success else outcome

"""Has dbt read the project, with its packages."""

from contextlib import chdir, suppress
from typing import TYPE_CHECKING

from daybook.core.config import read_yaml
from daybook.core.days import Days
from daybook.core.errors import Blocked
from daybook.core.settings import Settings
from daybook.transform import dbt, run_dates
from daybook.transform.manifest_internals import Project

if TYPE_CHECKING:
    from dbt.cli.main import dbtRunnerResult

PACKAGE_FILES = ["packages.yml", "dependencies.yml", "package-lock.yml"]


def date_flags(settings: Settings, days: Days | None = None) -> list[str]:
    """A new `--vars` would make dbt parse every file again, so the days are left out where they can be."""
    if not run_dates.are_read_at_parse(settings.dbt_project):
        return []
    return [run_dates.as_flag(days or Days(settings.start_date, settings.start_date))]


def write_manifest(settings: Settings, variables: dict[str, str]) -> None:
    manifest = dbt.result_of(parse(settings, variables))
    # The manifest is written by then, and the next run names the fault.
    with suppress(Blocked):
        Project(manifest, settings, dbt.manifest_file())


def parse(settings: Settings, variables: dict[str, str], days: Days | None = None) -> "dbtRunnerResult":
    if failed := install_packages(settings, variables):
        return failed
    command = ["parse", "--no-write-json", *date_flags(settings, days)]
    variables = variables | run_dates.as_variables(days or Days(settings.start_date, settings.start_date))
    outcome = dbt.invoke(command, variables)
    # dbt's cache can make it miss a change, as when a source's table is renamed and renamed back.
    return outcome if outcome.success else dbt.invoke([*command, "--no-partial-parse"], variables)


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

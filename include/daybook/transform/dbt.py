"""How Daybook calls dbt on production."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psycopg.conninfo import conninfo_to_dict

from daybook import dbt_package
from daybook.core import postgres
from daybook.core.environ import environment
from daybook.core.errors import DaybookError
from daybook.core.settings import Settings, state_dir
from daybook.core.site import Site
from daybook.transform import dbt_internals

if TYPE_CHECKING:
    from dbt.cli.main import dbtRunnerResult

# Takes the flags of `dbt build`, its environment and the parsed project. Returns dbt's result, also if it is a failure.
Builder = Callable[[list[str], dict[str, str], Any], "dbtRunnerResult"]

# Models with this tag read published tables, so they are left to the DAGs that follow a publication.
REPORTS = "tag:reports"
SILENT = "--log-level=none"
# The name of the folder for production's manifest, on a machine that does not build it.
FETCHED = "production"
TLS_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey")


def cache_dir() -> Path:
    return state_dir() / "dbt"


def target_dir() -> Path:
    """Where production's manifest and parse cache are kept."""
    return cache_dir() / "target"


def manifest_file() -> Path:
    """What analysts defer to, and what Cosmos renders reports from."""
    return target_dir() / "manifest.json"


def docs_page() -> Path:
    return cache_dir() / "docs" / "static_index.html"


def project_environment(settings: Settings) -> dict[str, str]:
    """What dbt needs to find and read the project, whoever runs it."""
    return {
        "DBT_PROJECT_DIR": str(settings.dbt_project),
        "DBT_PROFILES_DIR": str(settings.dbt_project),
        "DBT_DAYBOOK_MACROS": str(dbt_package.MACROS),
        "DBT_TIMEZONE": settings.timezone.key,
    }


def login_environment(url: str) -> dict[str, str]:
    """What profiles.yml reads. dbt scrubs the value of a DBT_ENV_SECRET_ variable from logs and artifacts."""
    login = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    return {
        "DBT_HOST": login.get("host", "localhost"),
        "DBT_PORT": login.get("port", "5432"),
        "DBT_DATABASE": login.get("dbname", ""),
        "DBT_USER": login.get("user", ""),
        "DBT_ENV_SECRET_PASSWORD": login.get("password", ""),
        **{f"DBT_{name.upper()}": login.get(name, "") for name in TLS_OPTIONS},
    }


def production_environment(site: Site) -> dict[str, str]:
    return {
        **project_environment(site.settings),
        **login_environment(site.url_of("warehouse")),
        "DBT_DEFER": "false",
        "DBT_STATE": "",
        "DBT_LOG_LEVEL_FILE": "none",
        "DBT_USE_COLORS": "false",
        "PGOPTIONS": postgres.options(),
    }


def run(
    arguments: list[str], variables: dict[str, str], manifest: Any = None, listener: Callable[[Any], None] | None = None
) -> "dbtRunnerResult":
    """Run dbt in this process. Given a manifest, it does not read the project again."""
    from dbt.cli.main import dbtRunner

    dbt_internals.spare_the_stack()
    with environment(variables):
        return dbtRunner(manifest=manifest, callbacks=[listener] if listener else None).invoke(arguments)


def invoke(
    arguments: list[str], variables: dict[str, str], target: Path | None = None, manifest: Any = None
) -> "dbtRunnerResult":
    """Run dbt on production, without Cosmos."""
    target = target or target_dir()
    places = [f"--target-path={target}", f"--log-path={target}"]
    return run([*arguments, "--target=prod", *places, SILENT], variables, manifest)


def print_progress(event: Any) -> None:
    """A listener. dbt's errors may quote personal values, so they are shown only as Daybook has redacted them."""
    if event.info.level in ("info", "warn") and event.info.msg:
        print(event.info.msg)


def result_of(outcome: "dbtRunnerResult") -> Any:
    """For a dbt command that builds nothing, and so can only fail on the project itself."""
    if not outcome.success:
        raise DaybookError(f"dbt cannot read the project: {outcome.exception}")
    return outcome.result


def build_in_process(flags: list[str], variables: dict[str, str], manifest: Any) -> "dbtRunnerResult":
    return invoke(["build", *flags], variables, manifest=manifest)

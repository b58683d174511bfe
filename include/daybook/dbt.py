"""How Daybook calls dbt on production."""

import os
from collections.abc import Callable, Iterable
from hashlib import sha256
from pathlib import Path
from typing import Any
from unittest.mock import patch

from psycopg.conninfo import conninfo_to_dict

from daybook import postgres
from daybook.errors import DaybookError
from daybook.settings import Settings, state_dir
from daybook.site import Site

# Takes the flags of `dbt build` and its environment, and returns dbt's own result, also when that is a failure.
Builder = Callable[[list[str], dict[str, str]], Any]

TLS_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey")


def target_dir() -> Path:
    """Where production's manifest and parse cache are kept."""
    return state_dir() / "dbt" / "target"


def docs_page() -> Path:
    return state_dir() / "dbt" / "docs" / "index.html"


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
    return login_environment(site.url_of("warehouse")) | {
        "DBT_TIMEZONE": site.settings.timezone.key,
        "DBT_DEFER": "false",
        "DBT_STATE": "",
        "DBT_PROJECT_DIR": str(site.settings.dbt_project),
        "DBT_PROFILES_DIR": str(site.settings.dbt_project),
        "DBT_LOG_LEVEL_FILE": "none",
        "DBT_USE_COLORS": "false",
        "PGOPTIONS": postgres.OPTIONS,
    }


def invoke(arguments: list[str], environment: dict[str, str], target: Path | None = None) -> Any:
    """Run dbt in this process, for callers outside Airflow."""
    from dbt.cli.main import dbtRunner

    target = target or target_dir()
    with patch.dict(os.environ, environment):
        return dbtRunner().invoke(
            [*arguments, "--target=prod", f"--target-path={target}", f"--log-path={target}", "--quiet"]
        )


def read_project(site: Site, *command: str) -> None:
    """Run a dbt command that builds nothing, and so can only fail on the project itself."""
    outcome = invoke(list(command), production_environment(site))
    if not outcome.success:
        raise DaybookError(f"dbt cannot read the project: {outcome.exception}")


def build_in_process(flags: list[str], environment: dict[str, str]) -> Any:
    return invoke(["build", *flags], environment)


def digest(settings: Settings, patterns: Iterable[str], *extra: object) -> str:
    """A checksum of the project's files that match, and of anything else given."""
    checksum = sha256(repr(extra).encode())
    for path in sorted(path for pattern in patterns for path in settings.dbt_project.glob(pattern) if path.is_file()):
        checksum.update(bytes(path.relative_to(settings.dbt_project)) + path.read_bytes())
    return checksum.hexdigest()[:16]

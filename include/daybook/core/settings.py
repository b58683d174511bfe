"""The settings: daybook.yml, overridden by DAYBOOK_<NAME> environment variables."""

import os
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

import yaml
from pydantic import AfterValidator, Field, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from daybook.core.config import Zone, checking, read_config
from daybook.core.errors import Refused

PREFIX = "DAYBOOK_"


def home() -> Path:
    """The project folder, which holds daybook.yml."""
    return Path(os.environ.get("DAYBOOK_HOME", ".")).resolve()


def state_dir() -> Path:
    """Where this machine keeps what is not tracked."""
    return Path(os.environ.get("DAYBOOK_STATE_DIR", home() / ".daybook")).resolve()


class Settings(BaseSettings):
    """docs/settings.md explains each of these."""

    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_ignore_empty=True, enable_decoding=False, frozen=True, defer_build=True
    )

    # The stack sets these two. `defaults` hold where neither daybook.yml nor a variable says otherwise.
    home: Annotated[Path, AfterValidator(Path.resolve)] = Path()
    defaults: dict[str, str] = {}

    environment: str = "dev"
    start_date: date
    timezone: Zone = ZoneInfo("UTC")
    run_at: time = time(3)
    schedules: bool = True
    lake_url: str = Field("s3://raw", pattern=r"^s3://[^/]+")
    reports_url: str = Field("s3://reports", pattern=r"^s3://[^/]+")
    catch_up_days: int = Field(14, ge=0)
    replica_wait_seconds: float = Field(1800, ge=0)
    backfill_parallelism: int = Field(10, ge=1)
    retry_seconds: float = Field(10, gt=0)
    publish: list[str] = Field(["path:models/marts"], min_length=1)
    closed_days: list[date] = []
    alert_routes: list[str] = []
    event_routes: list[str] = []
    heartbeat: str | None = None
    lineage: dict[str, Any] = {}
    hold_alert_hours: float = Field(24, ge=0)
    log_alert_megabytes: float = Field(4096, gt=0)
    queue_alert_minutes: float = Field(5, ge=0)
    executor: Literal["local", "celery"] = "local"
    workers: int = Field(2, ge=1)
    keep_days: int = Field(90, ge=1)
    history_days: int | None = Field(None, ge=1)
    contracts: dict[str, dict[str, Any]] = {}
    airflow: dict[Annotated[str, Field(pattern=r"^\w+\.\w+$")], str] = {}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        given = env_settings() | init_settings()
        written = _read_file(Path(given.get("home", ".")).resolve(), given.get("environment"))
        return init_settings, env_settings, InitSettingsSource(settings_cls, written)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        parsed = {name: _parse_collection(value) for name, value in values.items()}
        return {**parsed.get("defaults", {}), **parsed}

    @property
    def dbt_project(self) -> Path:
        return self.home / "dbt_project"


# The settings that users may set, each with the variable that overrides it.
VARIABLES = {name: PREFIX + name.upper() for name in Settings.model_fields if name not in ("home", "defaults")}


def load_settings(**overrides: Any) -> Settings:
    with checking("daybook.yml, or the DAYBOOK_ variable that overrides it"):
        return Settings(**overrides)


def _read_file(folder: Path, environment: str | None) -> dict[str, Any]:
    """What daybook.yml sets, with the chosen environment's block on top. A key with no value sets nothing."""
    if (folder / "daybook.yaml").exists():
        raise Refused(f"{folder / 'daybook.yaml'} would be ignored. The settings are in daybook.yml. Move them there.")
    values = read_config(folder / "daybook.yml")
    blocks = values.pop("environments", {})
    for name, block in (blocks or {}).items():
        if unknown := set(block or ()) - VARIABLES.keys():
            raise Refused(f"Fix daybook.yml: the environment {name} has `{min(unknown)}`, which is no setting.")
    chosen = environment or values.get("environment") or "dev"
    if blocks and chosen not in blocks:
        raise Refused(f"daybook.yml has no environment {chosen!r}. It has: {', '.join(blocks)}.")
    if blocks:
        values |= blocks[chosen] or {}
    return {name: value for name, value in values.items() if value != ""}


def _parse_collection(value: Any) -> Any:
    """In a variable, a list or a mapping is written as in YAML: [a, b]."""
    if not (isinstance(value, str) and value.startswith(("[", "{"))):
        return value
    try:
        return yaml.load(value, yaml.CBaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"a list or a mapping is not closed properly ({error})") from None

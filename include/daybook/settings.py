"""Configuration: daybook.yml, overridden by DAYBOOK_<NAME> environment variables."""

import json
import os
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from daybook.errors import Refused


class Config(BaseModel):
    """A piece of configuration. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _by_place(zone: ZoneInfo) -> ZoneInfo:
    # Postgres reads a name like CET as a fixed offset, and would disagree with Python all summer.
    if "/" not in zone.key and zone.key != "UTC":
        raise ValueError("name the zone by place, like Europe/Paris, or use UTC")
    return zone


Zone = Annotated[ZoneInfo, AfterValidator(_by_place)]


class Settings(Config):
    """docs/settings.md explains each of these."""

    home: Path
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
    closed_days: list[date] = []
    alert_routes: list[str] = []
    event_routes: list[str] = []
    heartbeat: str | None = None
    lineage: dict[str, Any] = {}
    hold_alert_hours: float = Field(24, ge=0)
    queue_alert_minutes: float = Field(5, ge=0)
    executor: Literal["local", "celery"] = "local"
    workers: int = Field(2, ge=1)
    keep_days: int = Field(90, ge=1)
    contracts: dict[str, dict[str, Any]] = {}
    airflow: dict[Annotated[str, Field(pattern=r"^\w+\.\w+$")], str] = {}

    @property
    def dbt_project(self) -> Path:
        return self.home / "dbt_project"


C = TypeVar("C", bound=Config)


def home() -> Path:
    """The project folder, which holds daybook.yml."""
    return Path(os.environ.get("DAYBOOK_HOME", ".")).resolve()


def state_dir() -> Path:
    """Where this machine keeps what is not tracked."""
    return Path(os.environ.get("DAYBOOK_STATE_DIR", home() / ".daybook")).resolve()


def read_yaml(path: Path) -> Any:
    """Read every scalar as text and leave typing to the model: YAML takes 10:30 for 630 and `on` for true."""
    try:
        with path.open("rb") as file:
            return yaml.load(file, yaml.CBaseLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise Refused(f"Cannot read {path}: {error}") from None


def validated(model: type[C], values: Any, origin: object) -> C:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        raise Refused(f"Fix {origin}: {problems}.") from None


def overrides() -> dict[str, str]:
    """The settings that the environment sets, by name."""
    variables = {name: f"DAYBOOK_{name.upper()}" for name in Settings.model_fields if name != "home"}
    return {name: os.environ[variable] for name, variable in variables.items() if variable in os.environ}


def configured(given: dict[str, str]) -> dict[str, Any]:
    """The settings that daybook.yml sets, by name, with those of the chosen environment on top."""
    values = read_yaml(home() / "daybook.yml")
    environments = values.pop("environments", {})
    name = given.get("environment") or values.get("environment") or "dev"
    if environments and name not in environments:
        raise Refused(f"daybook.yml has no environment {name!r}. It has: {', '.join(environments)}.")
    return {name: value for name, value in (values | (environments.get(name) or {})).items() if value != ""}


def load_settings(given: dict[str, str] | None = None, defaults: dict[str, str] | None = None) -> Settings:
    """The stack's own `defaults`, then daybook.yml, then the `given` overrides. Both come from the environment.

    A list or a mapping is written there as in YAML: [a, b].
    """
    defaults = json.loads(os.environ.get("DAYBOOK_DEFAULTS", "{}")) if defaults is None else defaults
    given = overrides() if given is None else given
    parsed = {
        name: yaml.load(text, yaml.CBaseLoader) if text.startswith(("[", "{")) else text for name, text in given.items()
    }
    values = defaults | configured(given) | parsed | {"home": home()}
    return validated(Settings, values, "daybook.yml, or the DAYBOOK_ variable that overrides it")

"""Configuration: daybook.yml, overridden by DAYBOOK_<NAME> environment variables."""

import os
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, TypeVar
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
    home: Path
    start_date: date
    timezone: Zone = ZoneInfo("UTC")
    run_at: time = time(3)
    schedules: bool = True
    lake_url: str = Field("s3://raw", pattern=r"^s3://[^/]+")
    reports_url: str = Field("s3://reports", pattern=r"^s3://[^/]+")
    catch_up_days: int = Field(14, ge=0)
    replica_wait_seconds: float = Field(1800, ge=0)
    backfill_parallelism: int = Field(10, ge=1)
    airflow: dict[Annotated[str, Field(pattern=r"^\w+\.\w+$")], str] = {}
    retry_seconds: float = Field(10, gt=0)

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
            return yaml.load(file, yaml.BaseLoader) or {}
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


def configured() -> dict[str, Any]:
    """The settings that daybook.yml sets, by name."""
    return {name: value for name, value in read_yaml(home() / "daybook.yml").items() if value != ""}


def load_settings(given: dict[str, Any] | None = None) -> Settings:
    values = configured() | (overrides() if given is None else given) | {"home": home()}
    return validated(Settings, values, "daybook.yml, or the DAYBOOK_ variable that overrides it")

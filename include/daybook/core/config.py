"""Reads the YAML files that users write, into checked models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from daybook.core.errors import Refused


class Config(BaseModel):
    """A piece of configuration. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _by_place(zone: ZoneInfo) -> ZoneInfo:
    # Postgres reads a name like CET as a fixed offset, and would disagree with Python all summer.
    if "/" not in zone.key and zone.key != "UTC":
        raise ValueError("name the zone by place, like Europe/Paris, or use UTC")
    return zone


Zone = Annotated[ZoneInfo, AfterValidator(_by_place)]


def read_yaml(path: Path) -> dict[str, Any]:
    """Read every scalar as text and leave typing to the model: YAML takes 10:30 for 630 and `on` for true."""
    try:
        with path.open("rb") as file:
            values = yaml.load(file, yaml.CBaseLoader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise Refused(f"Cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise Refused(f"Fix {path}: it must hold lines of the form `key: value`.")
    return values


@contextmanager
def checking(origin: object) -> Iterator[None]:
    """Turn a model's complaints into a message that names where the values came from."""
    try:
        yield
    except ValidationError as error:
        problems = [_describe(each["loc"], each["msg"]) for each in error.errors()]
        raise Refused(f"Fix {origin}: {'; '.join(problems)}.") from None


def _describe(place: tuple[int | str, ...], problem: str) -> str:
    problem = problem.removeprefix("Value error, ")
    return f"{'.'.join(map(str, place))}: {problem}" if place else problem

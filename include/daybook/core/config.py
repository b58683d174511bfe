"""Reads the YAML files that users write, into checked models."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from daybook.core.errors import Refused

# YAML or JSON by its ending, or a name in small letters with no ending at all.
LOOKS_READ = re.compile(r"(?i:\.(ya?ml(\.txt)?|json))$|^[a-z0-9_]+$")


class Config(BaseModel):
    """A piece of configuration. A misspelt key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _by_place(zone: ZoneInfo) -> ZoneInfo:
    # Postgres reads a name like CET as a fixed offset, and would disagree with Python all summer.
    if "/" not in zone.key and zone.key != "UTC":
        raise ValueError("name the zone by place, like Europe/Paris, or use UTC")
    return ZoneInfo(_renamed_zones().get(zone.key, zone.key))


@cache
def _renamed_zones() -> dict[str, str]:
    """Today's name for each old one, such as US/Eastern or Europe/Kiev, which many a Postgres no longer knows."""
    folder = files("tzdata.zoneinfo")
    current = set(folder.joinpath("zone.tab").read_text("utf-8").split())
    links = re.findall(r"^L (\S+) (\S+/\S+)$", folder.joinpath("tzdata.zi").read_text("utf-8"), re.MULTILINE)
    return {old: new for new, old in links if old not in current}


Zone = Annotated[ZoneInfo, AfterValidator(_by_place)]


def read_yaml(path: Path, loader: Any = yaml.CBaseLoader) -> dict[str, Any]:
    """By default every scalar is text, and typing is left to the model: YAML takes 10:30 for 630 and `on` for true."""
    try:
        with path.open("rb") as file:
            values = yaml.load(file, loader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise Refused(f"Cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise Refused(f"Fix {path}: it must hold lines of the form `key: value`.")
    return values


def read_config(path: Path, loader: Any = yaml.CBaseLoader) -> dict[str, Any]:
    """For Daybook's own kinds of file. Of a key that is written twice, YAML would keep the last in silence."""
    values = read_yaml(path, loader)
    _require_distinct_keys(path, yaml.compose(path.read_bytes(), yaml.CBaseLoader))
    return values


def _require_distinct_keys(path: Path, node: yaml.Node | None) -> None:
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _require_distinct_keys(path, item)
    elif isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise Refused(f"Fix {path}, line {key.start_mark.line + 1}: `{key.value}` is there twice.")
            seen.add(str(key.value))
            _require_distinct_keys(path, value)


def require_no_others(folder: Path, honoured: Collection[Path], rule: str) -> None:
    """Refuse a file that looks meant to be read, and would not be. Hidden files, notes and backups may stay."""
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and LOOKS_READ.search(path.name) and not is_hidden and path not in honoured:
            raise Refused(f"{path} would be ignored. {rule}. Rename it or remove it.")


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

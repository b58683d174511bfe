"""The files that make a source: its YAML, its dbt source and a staging model a table."""

import json
import re
from pathlib import Path
from typing import Any

import yaml
from psycopg.sql import Identifier

from daybook.core.config import read_yaml
from daybook.core.errors import Refused
from daybook.core.settings import Settings
from daybook.core.sources import Source, Table
from daybook.operations.onboarding.naming import plain_names

HEADER = "# Only the columns listed here are ever read. docs/sources.md explains each key.\n"


class _Dumper(yaml.SafeDumper):
    """Short lists on one line, and everything else in blocks."""


def _represent_list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    is_short = all(isinstance(each, str) for each in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_Dumper.add_representer(list, _represent_list)


def _yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def require_source_name(name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", name):
        rule = "Use up to 24 small letters, digits and _, starting with a letter."
        raise Refused(f"{name!r} cannot name a source. {rule}")


def model_folders(project: Path) -> list[Path]:
    return [project / each for each in read_yaml(project / "dbt_project.yml").get("model-paths") or ["models"]]


def dbt_sources(project: Path) -> dict[str, list[tuple[Path, int]]]:
    """Where each of dbt's sources is declared: in which files, and at which position of their `sources`."""
    places: dict[str, list[tuple[Path, int]]] = {}
    for folder in model_folders(project):
        for path in sorted(folder.rglob("*.y*ml")):
            for position, source in enumerate(read_yaml(path).get("sources") or []):
                places.setdefault(source["name"], []).append((path, position))
    return places


def dbt_tables(project: Path, source: str) -> set[str]:
    """The tables that dbt's source of that name reads."""
    declared = [read_yaml(path)["sources"][position] for path, position in dbt_sources(project).get(source, [])]
    return {table.get("identifier") or table["name"] for each in declared for table in each.get("tables") or []}


def files_of(settings: Settings, source: Source, written: dict[str, Any], reserved_words: set[str]) -> dict[Path, str]:
    """A dbt project that declares the source already has its own models of it."""
    files = {settings.home / source.file: HEADER + _yaml(written)}
    if source.name in dbt_sources(settings.dbt_project):
        return files
    folder = settings.dbt_project / "models" / "staging" / source.name
    tables = [{"name": name, "quoting": {"identifier": True}} for name in source.tables]
    dbt_source = {"name": source.name, "schema": f"raw_{source.name}", "tables": tables}
    files[folder / f"_{source.name}__sources.yml"] = _yaml({"sources": [dbt_source]})
    for name, table in source.tables.items():
        files[folder / f"stg_{source.name}__{name}.sql"] = _staging_model(table, reserved_words)
    return files


def renamings(source: Source, reserved_words: set[str]) -> list[str]:
    return [
        f"{table.name}.{column} is {alias} in staging"
        for table in source.tables.values()
        for column, alias in _aliases(table, reserved_words).items()
        if alias != column
    ]


def _aliases(table: Table, reserved_words: set[str]) -> dict[str, str]:
    staged = [column for column in table.columns if column in table.key or column not in table.personal]
    names = plain_names(staged, 62, keeps_scripts=True)
    return {column: f"{name}_" if name in reserved_words else name for column, name in names.items()}


def _staging_model(table: Table, reserved_words: set[str]) -> str:
    aliases = _aliases(table, reserved_words)

    def quoted(column: str) -> str:
        return column if aliases[column] == column else Identifier(column).as_string()

    def as_text(sql: str) -> str:
        """A name with a brace in it must not be read as Jinja."""
        return f"{{{{ {json.dumps(sql, ensure_ascii=False)} }}}}" if "{" in sql else sql

    selected = ",\n".join(
        f"    {column}" if alias == column else f"    {as_text(quoted(column))} as {alias}"
        for column, alias in aliases.items()
    )
    key = json.dumps([quoted(column) for column in table.key], ensure_ascii=False)
    unique_key = json.dumps([aliases[column] for column in table.key], ensure_ascii=False)
    return (
        f"{{{{ config(unique_key={unique_key}) }}}}\n\nselect\n{selected}\n"
        f'from {{{{ touched(source("{table.source}", "{table.name}"), {key}) }}}}\n'
    )

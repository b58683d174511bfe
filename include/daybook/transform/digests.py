"""Checksums of the dbt project, which tell when models have to be rebuilt."""

import os
import re
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from daybook.core.config import read_yaml
from daybook.core.settings import Settings
from daybook.core.sources import Table
from daybook.transform import project_files, run_dates

# Daybook's own part in how a model is patched.
ENGINE = ["dbt_package/macros/*.sql", "transform/patching/*.*"]
ENV_VAR = re.compile(r"""\benv_var\(\s*\\?['"]+([\w:.-]+)""")


def logic(settings: Settings, extra: str) -> str:
    """Of every file that dbt reads, wherever the project keeps it, and of the variables that these name."""
    project = settings.dbt_project
    templates = (text for path, text in run_dates.templates_in(project) if path.name != "profiles.yml")
    variables = sorted({(name, os.environ.get(name, "")) for text in templates for name in ENV_VAR.findall(text)})
    return _digest(project, project_files.find(project, project_files.ALL), extra, settings.publish, variables)


def ground(settings: Settings, raw_tables: list[tuple[Table, dict[str, str]]]) -> str:
    """What a model's rows depend on, though its compiled SQL does not show it. A change rebuilds every model.

    Each raw table comes with its columns' types.
    """
    shapes = [
        (sorted(types.items()), sorted(types.keys() & table.left_out), table.key, table.personal)
        for table, types in raw_tables
    ]
    return of_engine(ENGINE, settings.timezone.key, settings.start_date, shapes)


def unseen_by_dbt(settings: Settings) -> dict[str, str]:
    """What dbt's `state:modified` takes no notice of."""
    variables = read_yaml(settings.dbt_project / "dbt_project.yml").get("vars")
    return {"time zone": settings.timezone.key, "vars": sha256(repr(variables).encode()).hexdigest()}


def of_engine(patterns: Iterable[str], *extra: object) -> str:
    engine = Path(__file__).parents[1]
    return _digest(engine, (path for pattern in patterns for path in engine.glob(pattern)), *extra)


def _digest(folder: Path, files: Iterable[Path], *extra: object) -> str:
    checksum = sha256(repr(extra).encode())
    for path in sorted(filter(Path.is_file, files)):
        checksum.update(bytes(path.relative_to(folder)) + path.read_bytes())
    return checksum.hexdigest()[:16]

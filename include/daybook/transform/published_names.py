"""The names of the published tables, for DAG files, which are parsed without dbt and without a database."""

import json
from pathlib import Path

from daybook.core.settings import Settings
from daybook.transform import dbt


def remember(by_file: dict[str, str | None]) -> None:
    """For each model's file, from the dbt project's folder, the name under which it is published, if it is."""
    draft = _file().with_suffix(".new")
    draft.write_text(json.dumps(by_file))
    draft.replace(_file())


def of(settings: Settings) -> list[str]:
    """As of the last build. A file in models/marts that it had not seen is taken to be published under its own name."""
    project = settings.dbt_project
    by_file = {str(path.relative_to(project)): path.stem for path in project.glob("models/marts/**/*.sql")}
    if _file().exists():
        by_file |= json.loads(_file().read_text())
    return sorted({name for file, name in by_file.items() if name and (project / file).exists()})


def _file() -> Path:
    return dbt.cache_dir() / "published.json"

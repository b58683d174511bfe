"""Makes a project around a copy of an existing dbt project. Only its YAML is changed, and every comment stays."""

import json
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import yaml

from daybook.core.config import read_yaml
from daybook.core.errors import Refused
from daybook.operations.onboarding.project_files import dbt_sources, model_folders, require_source_name
from daybook.operations.project import template, yaml_edits

# What dbt makes, and a profile, which may hold a password.
NOT_COPIED = {"target", "logs", "dbt_packages", "profiles.yml", "venv"}
# By dbt's own conventions, readers have no use for these folders of models.
PRIVATE = {"base", "intermediate", "staging", "utilities", "utils"}
OUR_MACROS = "{{ env_var('DBT_DAYBOOK_MACROS') }}"
REPORTS_TAG = re.compile(r"tags\b.*\breports\b")


def adopt(folder: Path, original: Path) -> list[str]:
    """Returns a line for each choice that was made."""
    if not (original / "dbt_project.yml").is_file():
        raise Refused(f"{original} has no dbt_project.yml. Name the folder of a dbt project.")
    if folder.resolve().is_relative_to(original.resolve()):
        raise Refused(f"{folder} is inside the dbt project, which is to be copied into it. Name a folder elsewhere.")
    for name in dbt_sources(original):
        require_source_name(name)

    template.create_project(folder, with_demo=False)
    project = folder / "dbt_project"
    (project / "models" / "marts").rmdir()

    def not_copied(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent) == original and (name in NOT_COPIED or name.startswith("."))]

    shutil.copytree(original, project, ignore=not_copied, dirs_exist_ok=True)
    return [
        f"Copied {original} to {project}. No model was changed.",
        _wire_in(project),
        _choose_published(folder, project),
        *_point_at_raw(project),
        *_what_will_not_carry_over(project),
    ]


def _wire_in(project: Path) -> str:
    path = project / "dbt_project.yml"
    macro_paths = [*(read_yaml(path).get("macro-paths") or ["macros"]), OUR_MACROS]
    yaml_edits.set_key(path, [], "profile", "daybook")
    yaml_edits.set_key(path, [], "macro-paths", json.dumps(macro_paths))
    return "dbt_project.yml now uses the profile `daybook`, and has Daybook's macros in `macro-paths`."


def _choose_published(folder: Path, project: Path) -> str:
    entries = [entry for each in model_folders(project) for entry in sorted(each.glob("*"))]
    with_models = [entry for entry in entries if entry.suffix == ".sql" or any(entry.rglob("*.sql"))]
    chosen = [entry for entry in with_models if entry.name == "marts"]
    chosen = chosen or [entry for entry in with_models if entry.name not in PRIVATE]
    selectors = [f"path:{entry.relative_to(project)}" for entry in chosen] or ["path:models/marts"]
    with (folder / "daybook.yml").open("a", encoding="utf-8") as settings:
        settings.write(f"\n# What readers see, as dbt selectors.\n{yaml.safe_dump({'publish': selectors})}")
    return f"Readers will see {', '.join(selectors)}. To change that, edit `publish` in daybook.yml."


def _point_at_raw(project: Path) -> Iterator[str]:
    for name, places in dbt_sources(project).items():
        for path, position in places:
            yaml_edits.set_key(path, ["sources", position], "schema", f"raw_{name}")
            if "database" in read_yaml(path)["sources"][position]:
                yaml_edits.set_key(path, ["sources", position], "database", '"{{ target.database }}"')
        yield f"The source {name} now reads the schema raw_{name}. To fill that:  daybook source add {name} URL"


def _what_will_not_carry_over(project: Path) -> Iterator[str]:
    files = [path for folder in model_folders(project) for path in sorted(folder.rglob("*"))]
    for path in [project / "dbt_project.yml", *files]:
        if path.suffix in (".sql", ".yml", ".yaml") and REPORTS_TAG.search(path.read_text(encoding="utf-8")):
            yield f"{path.relative_to(project)} uses the tag `reports`, whose models a run leaves out. Rename the tag."
    yield "Snapshots and incremental models start empty. Their earlier rows are not brought along."

"""Brings the files that an earlier release wrote up to this one, and keeps the user's edits.

releases/<version>.tar.gz holds the files as that release wrote them. Whatever differs from these is the user's.
"""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

from daybook import dbt_package
from daybook.core.config import read_yaml
from daybook.core.errors import Refused
from daybook.operations.project import template
from daybook.operations.project.merge import merge

# The one release that wrote no version file.
FIRST_RELEASE = "0.1.0"
# Beside a file that could not be merged: this release's version of it.
UNMERGED = ".new"
MACRO = re.compile(rb"\{%-?\s*macro\s+(\w+).*?endmacro\s*-?%\}", re.DOTALL)
COMMENT = re.compile(rb"\{#.*?#\}", re.DOTALL)


def written_for(home: Path) -> str:
    path = home / template.VERSION_FILE
    return path.read_text().strip() if path.exists() else FIRST_RELEASE


def require_current(home: Path) -> None:
    if written_for(home) != template.release():
        raise Refused(
            f"This project's files are written for Daybook {written_for(home)}, and this is {template.release()}. "
            "Bring them up to date:  daybook upgrade"
        )
    if problems := list(_left_to_do(home)):
        raise Refused("\n".join([*problems, "Then run:  daybook up"]))


def upgrade_files(home: Path) -> list[str]:
    """Returns a line for each file that was changed. It can be run again after a crash."""
    if written_for(home) == template.release():
        return []
    old = _released_files(written_for(home))
    new = {name: (template.root() / name).read_bytes() for name in _wanted_files(home, old)}
    stamp = new.pop(template.VERSION_FILE)
    report = []
    for name in sorted(old.keys() | new.keys()):
        if outcome := _upgrade_file(home / name, old.get(name), new.get(name)):
            report.append(f"{name}: {outcome}")
    (home / template.VERSION_FILE).write_bytes(stamp)
    return report


def _released_files(release: str) -> dict[str, bytes]:
    path = template.root() / "releases" / f"{release}.tar.gz"
    if not path.exists():
        raise Refused(
            f"{template.VERSION_FILE} says {release}, which Daybook {template.release()} does not know. "
            "Install that release, or a later one."
        )
    with tarfile.open(path) as archive:
        return {member.name: file.read() for member in archive if (file := archive.extractfile(member))}


def _wanted_files(home: Path, old: dict[str, bytes]) -> list[str]:
    """A project that has none of the demo's files gets none."""
    demo = template.demo_files()
    has_demo = any(name in old and (home / name).exists() for name in demo)
    return template.bare_files() + (demo if has_demo else [])


def _upgrade_file(path: Path, old: bytes | None, new: bytes | None) -> str | None:
    mine = path.read_bytes() if path.exists() else None
    if mine == new or old == new:
        return None
    if mine is None:
        if old is not None or new is None:
            return None  # the user has deleted it
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(new)
        return "added"
    if new is None:
        return _retire(path, old or b"", mine)
    if mine == old:
        path.write_bytes(new)
        return "updated"
    if old is not None and (merged := merge(old, mine, new)):
        path.write_bytes(merged)
        return "updated, with your edits kept"
    path.with_name(path.name + UNMERGED).write_bytes(new)
    return "left as it is, because you changed the same lines"


def _retire(path: Path, old: bytes, mine: bytes) -> str | None:
    """This release no longer writes the file. Of a file of macros, only what the user wrote stays."""
    own = mine.replace(b"\r\n", b"\n")
    if path.suffix == ".sql":
        for block in (*MACRO.finditer(old), *COMMENT.finditer(old)):
            own = own.replace(block[0], b"")
    if mine == old or not own.strip():
        path.unlink()
        return "removed"
    if own == mine:
        return None
    path.write_bytes(own.strip() + b"\n")
    return "now holds only what you wrote"


def _left_to_do(home: Path) -> Iterator[str]:
    for name in template.bare_files() + template.demo_files():
        if (home / f"{name}{UNMERGED}").exists():
            yield f"Copy your edits of {name} into {name}{UNMERGED}, and move that over it."

    project = home / "dbt_project"
    if "DBT_DAYBOOK_MACROS" not in str(read_yaml(project / "dbt_project.yml").get("macro-paths")):
        yield """In dbt_project/dbt_project.yml, `macro-paths` must list "{{ env_var('DBT_DAYBOOK_MACROS') }}"."""

    ours = {name for path in dbt_package.MACROS.glob("*.sql") for name in MACRO.findall(path.read_bytes())}
    for path in sorted(project.glob("macros/**/*.sql")):
        for name in sorted(ours.intersection(MACRO.findall(path.read_bytes()))):
            yield f"{path.relative_to(home)} defines {name.decode()}, as Daybook does. Rename or remove yours."

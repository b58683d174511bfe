"""The files that a new project starts with."""

import shutil
from importlib.metadata import version
from pathlib import Path

from daybook.core.errors import Refused
from daybook.core.extensions import find_demo

# Holds the release of Daybook that the project's files are written for.
VERSION_FILE = ".daybook-version"
# What every project has. The demo lists its own files.
BARE = [
    VERSION_FILE,
    ".github/workflows/preview.yml",
    ".gitignore",
    "daybook.yml",
    "dags/daily.py",
    "dags/platform_verify.py",
    "dags/platform_watchdog.py",
    "dags/reconcile.py",
    "dags/refresh.py",
    "dbt_project/dbt_project.yml",
    "dbt_project/profiles.yml",
    "include/contracts/daily.yml",
    "include/contracts/platform_verify.yml",
    "include/contracts/platform_watchdog.yml",
    "include/contracts/reconcile.yml",
    "include/contracts/refresh.yml",
]
# Where users' own files go. They are kept even when empty.
FOLDERS = ["dbt_project/macros", "dbt_project/models/marts", "include/expectations", "include/sources"]


def release() -> str:
    return version("daybook")


def root() -> Path:
    """An installed package carries the files beside it. A clone is such a project itself."""
    above_package = Path(__file__).parents[3]
    installed = above_package / "daybook_project"
    return installed if installed.exists() else above_package.parent


def bare_files() -> list[str]:
    manual = sorted(root().glob("docs/*"))
    return BARE + [str(path.relative_to(root())) for path in manual]


def demo_files() -> list[str]:
    demo = find_demo(root())
    return demo.files if demo else []


def create_project(folder: Path, with_demo: bool) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise Refused(f"{folder} is not an empty folder. Name a new one.")
    files = bare_files()
    if with_demo:
        files += demo_files()
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(root() / name, folder / name)
    for name in FOLDERS:
        (folder / name).mkdir(parents=True, exist_ok=True)

"""Scratch copies of the project."""

import shutil
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
PARTS = ["dags", "dbt_project", "include/sources", "include/expectations", "include/contracts", "include/shop"]


def scratch_folder():
    folder = Path(tempfile.mkdtemp(prefix="daybook-"))
    folder.chmod(0o755)
    return folder


def copy_project(home):
    for part in PARTS:
        shutil.rmtree(home / part, ignore_errors=True)
        shutil.copytree(ROOT / part, home / part, ignore=shutil.ignore_patterns("target", "logs", "__pycache__"))
    shutil.copy(ROOT / ".daybook-version", home)
    (home / "daybook.yml").write_text("start_date: 2026-03-01\n")


def add_example(home, name):
    for part in ("dags", "dbt_project", "include"):
        if (ROOT / "examples" / name / part).exists():
            shutil.copytree(ROOT / "examples" / name / part, home / part, dirs_exist_ok=True)


def remove(home):
    shutil.rmtree((home / ".daybook" / "services").resolve(), ignore_errors=True)
    shutil.rmtree(home, ignore_errors=True)


def eventually(condition, seconds=120):
    """Wait for a condition to give something true, and return that. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("The condition never came true.")
        time.sleep(0.2)
    return value

"""Finds the files of a dbt project and of its packages."""

from collections.abc import Iterator
from pathlib import Path

TEMPLATES = (".sql", ".yml", ".yaml")
ALL = (*TEMPLATES, ".csv", ".md")
NOT_READ = {"target", "logs"}


def find(folder: Path, suffixes: tuple[str, ...], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Hidden folders hold no models. A local package is a link, which may lead back up."""
    if folder.resolve() in above or not folder.exists():
        return
    for entry in folder.iterdir():
        if entry.name.startswith(".") or (entry.name in NOT_READ and not above):
            continue
        if entry.is_dir():
            yield from find(entry, suffixes, (*above, folder.resolve()))
        elif entry.suffix in suffixes:
            yield entry

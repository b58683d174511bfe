"""What a project adds to the engine: commands, pages, and a demo. Each is an include/<name>/extension.py."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from importlib import import_module
from pathlib import Path

from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.settings import Settings
from daybook.core.site import Site


@dataclass(frozen=True)
class Page:
    """A page at /daybook/<path>, behind Airflow's login and in its menu. `render` gives None while there is none."""

    path: str
    title: str
    render: Callable[[Site], bytes | None]
    # For /daybook/<path>/<rest>. The ending of <rest>, such as .csv, gives the content's type.
    below: Callable[[Site, str], bytes | None] = lambda site, rest: None


@dataclass(frozen=True)
class Demo:
    """A source of made-up rows, with all that is built on it. The stack gives it a database, named like the source."""

    source: str
    # Its files in the project, and the prefixes that it writes to under `reports_url`. `demo remove` deletes these.
    files: list[str]
    reports: list[str]
    create_tables: Callable[[Connection], None]
    # Writes all that has happened up to that instant, and that it has not yet written.
    fill: Callable[[Connection, Settings, datetime], None]
    # What `daybook up` prints once it has published the demo.
    welcome: Callable[[Site], str]

    @property
    def dags(self) -> list[str]:
        """The DAGs that it has besides those of its source."""
        return [Path(file).stem for file in self.files if file.startswith("include/contracts/")]


@dataclass(frozen=True)
class Extension:
    """`commands` are Typer functions, by the words that follow `daybook`."""

    commands: dict[str, Callable[..., None]] = field(default_factory=dict)
    pages: list[Page] = field(default_factory=list)
    demo: Demo | None = None


def load_extensions(home: Path) -> list[Extension]:
    if not (home / "daybook.yml").exists():
        return []
    return [_load(home, path) for path in sorted(home.glob("include/*/extension.py"))]


def find_demo(home: Path) -> Demo | None:
    return next((each.demo for each in load_extensions(home) if each.demo), None)


def _load(home: Path, path: Path) -> Extension:
    if str(home) not in sys.path:
        sys.path.insert(0, str(home))
    module = import_module(f"include.{path.parent.name}.extension")
    extension = getattr(module, "extension", None)
    if not isinstance(extension, Extension):
        raise Refused(f"Fix {path}: it must set `extension` to a daybook.Extension.")
    return extension

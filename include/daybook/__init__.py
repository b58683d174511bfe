"""Daybook: rows from your sources, through S3, dbt and a gate, to tables that readers can trust.

The names here are the public ones; docs/own-dags.md explains them. Everything in the modules below may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from daybook.core.days import Days as Days
    from daybook.core.errors import Blocked as Blocked
    from daybook.core.errors import DaybookError as DaybookError
    from daybook.core.errors import Refused as Refused
    from daybook.core.extensions import Demo as Demo
    from daybook.core.extensions import Extension as Extension
    from daybook.core.extensions import Page as Page
    from daybook.core.file_forms import Spelling as Spelling
    from daybook.core.settings import Settings as Settings
    from daybook.core.site import Site as Site
    from daybook.extract.files.reader import read_file as read_file
    from daybook.orchestration import tasks as tasks
    from daybook.orchestration.connections import open_site as open_site
    from daybook.orchestration.dags import dag_of as dag_of
    from daybook.orchestration.runs import current_run as current_run
    from daybook.publish.following import Changes as Changes
    from daybook.web.pages import open_page as open_page
    from daybook.web.pages import render_page as render_page

# Each name is imported on first use. Airflow takes seconds to import, and most commands never need it.
_MODULES = {
    # For a DAG.
    "dag_of": "orchestration.dags",
    "current_run": "orchestration.runs",
    "open_site": "orchestration.connections",
    "Changes": "publish.following",
    "Days": "core.days",
    "Settings": "core.settings",
    "Site": "core.site",
    "Blocked": "core.errors",
    "DaybookError": "core.errors",
    "Refused": "core.errors",
    # For an extension.
    "Extension": "core.extensions",
    "Demo": "core.extensions",
    "Page": "core.extensions",
    "render_page": "web.pages",
    "open_page": "web.pages",
    "read_file": "extract.files.reader",
    "Spelling": "core.file_forms",
}
PUBLIC = ["tasks", *_MODULES]


def __getattr__(name: str) -> Any:
    if name == "tasks":
        return import_module("daybook.orchestration.tasks")
    if name in _MODULES:
        return getattr(import_module(f"daybook.{_MODULES[name]}"), name)
    raise AttributeError(f"daybook has no public name {name!r}. It has: {', '.join(PUBLIC)}.")

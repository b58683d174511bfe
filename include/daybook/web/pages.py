"""Renders pages from templates, and opens them."""

import sys
import webbrowser
from datetime import datetime, tzinfo
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from daybook.core.settings import state_dir
from daybook.web.charts import axis
from daybook.web.visits import current_visit

TEMPLATES = Path(__file__).with_name("templates")


def render_page(template: Path, /, **values: Any) -> bytes:
    """A Jinja template may extend base.html, import charts.html, and use `money` and `count`. Values are escaped."""
    return _environment(template.parent).get_template(template.name).render(values).encode()


def open_page(name: str, content: bytes, *, in_browser: bool = True) -> str:
    """Save a page among the local state, open it if a person is watching, and return its address."""
    path = state_dir() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    if in_browser and sys.stdout.isatty():
        webbrowser.open(path.as_uri())
    return path.as_uri()


def money(value: Decimal) -> str:
    """At least two decimals, and more only where the amount has them. Nothing is rounded."""
    whole, _, fraction = f"{value:,f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


def count(value: int | Decimal) -> str:
    return f"{value:,}"


def exact(value: Decimal | int) -> str:
    """For a number that may or may not be money."""
    if isinstance(value, int) or not value.is_finite():
        return count(value)
    return money(value).removesuffix(".00")


def minute(instant: datetime, zone: tzinfo) -> str:
    return f"{instant.astimezone(zone):%Y-%m-%d %H:%M}"


@cache
def _environment(folder: Path) -> Environment:
    environment = Environment(
        loader=FileSystemLoader([folder, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # As filters, and as functions to hand to a chart.
    for names in (environment.filters, environment.globals):
        names.update(money=money, count=count)
    environment.filters.update(exact=exact, minute=minute)
    environment.globals.update(axis=axis, current_visit=current_visit)
    return environment

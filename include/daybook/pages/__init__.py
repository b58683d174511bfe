"""Self-contained HTML pages: no script, and nothing fetched from anywhere."""

from decimal import Decimal
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def money(value: Decimal) -> str:
    """At least two decimals, and more only where the amount has them. Nothing is rounded."""
    whole, _, fraction = f"{value:,f}".partition(".")
    return f"{whole}.{fraction.rstrip('0'):0<2}"


_TEMPLATES = Environment(
    loader=PackageLoader(__name__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"money": money, "count": "{:,}".format}


def render(name: str, /, **values: Any) -> bytes:
    return _TEMPLATES.get_template(f"{name}.html").render(values).encode()

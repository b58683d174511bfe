"""`daybook report` and `daybook example online-retail`."""

import os
from pathlib import Path
from typing import Annotated, Literal

import psycopg
import typer

import daybook
from daybook import DaybookError, Refused, Site, Spelling

from . import pages

IF_IN_DOUBT = typer.Option(help="Only if the file leaves it in doubt.")


def report(day: Annotated[str | None, typer.Argument(help="A day, or `today`. By default the latest.")] = None) -> None:
    """Fetch the CFO's report and open it."""
    print(daybook.open_page("report.html", _page(daybook.open_site(), day)))


def welcome(site: Site) -> str:
    address = daybook.open_page("report.html", _page(site), in_browser=False)
    return f"The CFO's latest report is at {address}  (or:  daybook report)"


def _page(site: Site, day: str | None = None) -> bytes:
    page = pages.below(site, day) if day else pages.latest(site)
    if not page:
        raise DaybookError("There is no such report yet. One follows each publication; see `daybook status`.")
    return page


def online_retail(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="Your copy, as .csv or .csv.gz.")],
    decimal: Annotated[Literal[".", ","] | None, IF_IN_DOUBT] = None,
    date_order: Annotated[Literal["dmy", "mdy"] | None, IF_IN_DOUBT] = None,
) -> None:
    """Load UCI Online Retail into the empty shop."""
    from .online_retail import fill  # Arrow is slow to import, and every command loads this file

    if "DAYBOOK_SHOP_URL" not in os.environ:
        raise Refused("DAYBOOK_SHOP_URL is not set. Run `make up DEMO=0`, then `source .daybook/env.sh`.")
    with psycopg.connect(os.environ["DAYBOOK_SHOP_URL"], autocommit=True) as db:
        print(fill(db, file, Spelling(decimal=decimal, date_order=date_order)))

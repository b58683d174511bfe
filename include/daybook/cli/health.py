"""`daybook health`"""

from datetime import UTC, datetime

from daybook.cli.support.output import console
from daybook.orchestration.connections import open_site


def health() -> None:
    """Write the health page and open it."""
    from daybook.web.health import render
    from daybook.web.pages import open_page

    console.print(open_page("health/index.html", render(open_site(), datetime.now(UTC))))

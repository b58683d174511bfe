"""`daybook health`"""

from datetime import UTC, datetime

from daybook.cli.support.output import console
from daybook.orchestration.connections import open_site


def health() -> None:
    """Write the health page and open it."""
    from daybook.operations import data_docs
    from daybook.web.health import render
    from daybook.web.pages import open_page

    site = open_site()
    for path in site.reports.etags(data_docs.PREFIX):
        if ".." not in path:
            open_page(f"health/{path}", site.reports.read(path), in_browser=False)
    console.print(open_page("health/index.html", render(site, datetime.now(UTC))))

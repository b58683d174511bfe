"""Great Expectations' own page for a check that failed, kept beside the reports."""

from typing import Any

from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView

from daybook.report.paths import data_docs_path
from daybook.site import Site
from daybook.sources import Table


def write_page(site: Site, table: Table, check: str, validation: Any) -> None:
    # The values are left out: a column may be personal, and the page has a wider audience than raw.
    for result in validation.results:
        result.result = {name: value for name, value in result.result.items() if not isinstance(value, list)}
    page = DefaultJinjaPageView().render(ValidationResultsPageRenderer().render(validation))
    site.store(site.settings.reports_url).write(
        data_docs_path(table.source, table.name, check), page.encode(), "text/html"
    )

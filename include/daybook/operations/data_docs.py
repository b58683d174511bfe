"""Great Expectations' own page for a check that failed, kept beside the reports."""

from typing import TYPE_CHECKING

from daybook.core.site import Site
from daybook.ledger.findings import Finding

if TYPE_CHECKING:
    from daybook.audit.values import Validation

PREFIX = "data_docs/"


def source_prefix(source: str) -> str:
    return f"{PREFIX}{source}/"


def page_path(source: str, table: str, check: str) -> str:
    return f"{source_prefix(source)}{table}/{check}.html"


def write_page(site: Site, finding: Finding, validation: "Validation") -> None:
    # Imported here, because the health page needs only the paths above.
    from great_expectations.render.renderer import ValidationResultsPageRenderer
    from great_expectations.render.view import DefaultJinjaPageView

    # The values are left out: a column may be personal, and the page has a wider audience than raw.
    for each in validation.results:
        each.result = {name: value for name, value in each.result.items() if isinstance(value, int | float)}
    page = DefaultJinjaPageView().render(ValidationResultsPageRenderer().render(validation))
    site.reports.write(page_path(finding.source, finding.table_name, finding.check_name), page.encode(), "text/html")

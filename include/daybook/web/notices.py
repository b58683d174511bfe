"""What Airflow's home page says while a gate is shut."""

import psycopg

from daybook.core.errors import DaybookError
from daybook.core.site import Site
from daybook.ledger import builds, findings, kept_back
from daybook.web.visits import PAGES

LINK = f"[Open the health page]({PAGES}/health)."


def shut_gates(site: Site) -> list[tuple[str, str]]:
    """Each as Markdown, with how grave it is. None quotes a name, since anyone who can log in sees them."""
    try:
        with site.warehouse() as db:
            severities = {finding.severity for finding in findings.shutting_the_gate(db)}
            tables = sum(bool(each.table_name and each.causes) for each in kept_back.by_model(db).values())
            build = builds.last_build(db)
    except (psycopg.Error, DaybookError):
        return [("**Daybook's warehouse does not answer.**", "error")]
    kept = f" {tables} table{'s are' if tables > 1 else ' is'} kept back." if tables else ""
    if "block" in severities or (build and build.error):
        return [(f"**Daybook is blocked.**{kept} {LINK}", "error")]
    return [(f"**A hold in Daybook waits for approval.**{kept} {LINK}", "warning")] if severities else []

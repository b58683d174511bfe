"""What a build's results mean for the gate."""

from dataclasses import dataclass

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import MODELS
from daybook.ledger.builds import FailedTest
from daybook.ledger.findings import BROKEN, Finding
from daybook.ledger.gates import Gates
from daybook.transform import failures
from daybook.transform.checks_internals import Tests
from daybook.transform.dbt_internals import Result
from daybook.transform.manifest_internals import Project
from daybook.warehouse import access


@dataclass(frozen=True)
class Faults:
    """What dbt could not run, and the tests that found rows. People may have accepted those, so the audit decides."""

    broken: list[Finding]
    failed_tests: list[FailedTest]
    unbuilt: list[str]


def faults_of(site: Site, db: Connection, project: Project, results: list[Result], left_out: set[str]) -> Faults:
    """The nodes that were `left_out` stand as they last passed."""
    tests = Tests(project)

    def broken(result: Result, why: str) -> Finding:
        message = access.without_personal(db, site.tables, f"dbt failed on {result.name}: {why}")
        return Finding(BROKEN, MODELS, result.name, "block", message, failures.MEND, at=tests.places(result.node_id))

    found = [broken(each, failures.cause(each)) for each in results if each.has_failed and not each.found_rows]
    # What dbt skips is nearly always kept back already. A test across two sources need not be.
    gates = Gates({parsed.model.name: parsed.model for parsed in project.models}, site.sources, list(found))
    for each in results:
        models = gates.models.keys() & tests.places(each.node_id) if each.is_skipped else set()
        if models - gates.kept_back.keys() and (not each.is_test or tests.can_block(each.node_id)):
            found.append(broken(each, "it was skipped, because something that it reads has failed."))
    built = {each.node_id for each in results if each.has_succeeded} | left_out
    return Faults(
        broken=found,
        failed_tests=[tests.failed(each.node_id, each.message) for each in results if each.found_rows],
        unbuilt=[parsed.model.name for parsed in project.models if parsed.node_id not in built],
    )

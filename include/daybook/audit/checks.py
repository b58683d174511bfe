"""Runs every check on a build."""

from contextlib import closing
from dataclasses import dataclass

from daybook.audit import completeness, deletes, totals, volume
from daybook.audit.candidate import Candidate
from daybook.audit.suites import Deletes, load_suite, require_no_stray_suite
from daybook.audit.values import Validation, Validator
from daybook.core.contracts import require_no_stray_contract
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import loads, publications
from daybook.ledger.builds import Build
from daybook.ledger.findings import Finding, Severity


@dataclass(frozen=True)
class Audit:
    """What the checks found, with Great Expectations' own account of the findings that came from it."""

    findings: list[Finding]
    validations: list[Validation]

    def of_severity(self, *severities: Severity) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity in severities]


def run_checks(site: Site, db: Connection, build: Build) -> Audit:
    """For the holder of the lock."""
    require_no_stray_suite(site)
    require_no_stray_contract(site.settings)
    published_mark = publications.published_mark(db)
    batches = loads.batches_between(db, published_mark, build.mark)
    candidate = Candidate(site, db, published_mark, build.mark, batches, build.by_table)
    findings: list[Finding] = []
    validations: list[Validation] = []
    with closing(Validator(candidate)) as validator:
        for table in site.tables:
            suite = load_suite(site.settings, table)
            with db.transaction():
                # Statistics are always older than the latest load, and would have Postgres scan all of raw for it.
                db.execute("set local enable_seqscan = off")
                findings += completeness.findings(candidate, table)
                findings += totals.findings(candidate, table)
                findings += deletes.findings(candidate, table, suite.deletes if suite else Deletes())
            if suite:
                failed = list(validator.failures(table, suite))
                validations += failed
                findings += [each.finding for each in failed]
                findings += volume.findings(candidate, table, suite)
    return Audit(findings, validations)

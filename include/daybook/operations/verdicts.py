"""Writes down what follows from an audit: the findings, the holds, what is kept back, and who is told."""

from dataclasses import replace

from daybook.audit.checks import Audit
from daybook.core.contracts import VERIFY, Contract, required_contract
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import MODELS
from daybook.ledger import builds, findings, holds, published_tables, stateful
from daybook.ledger.builds import Build, Model
from daybook.ledger.coverage import latest_day
from daybook.ledger.findings import SHUTS_THE_GATE, Finding, label
from daybook.ledger.gates import Gates
from daybook.operations import kept_models
from daybook.operations.alerts import raising
from daybook.operations.alerts.raising import Alert


def record(site: Site, db: Connection, build: Build, audit: Audit) -> None:
    with db.transaction():
        findings.replace_audited(db, audit.findings)
        holds.update(db, [each for each in audit.findings if each.severity == "hold"], audit.unchecked)
        gates = settle(site, db, build)
        # A build has already weighed its own failing tests.
        tests = {test.name for test in build.failed_tests}
        doubts = [each for each in audit.findings if each.severity in SHUTS_THE_GATE and each.check_name not in tests]
        stateful.suspect(db, [table for each in doubts for table in _bearing_on(gates, each)])
        _raise_alerts(site, db, build, gates, audit.findings)


def gates_of(site: Site, db: Connection, build: Build) -> Gates:
    return Gates(build.models | _leaving(site, db, build), site.sources, findings.shutting_the_gate(db))


def settle(site: Site, db: Connection, build: Build) -> Gates:
    """From the findings as they stand: the build's verdict, and the models that are kept back."""
    gates = gates_of(site, db, build)
    severities = {finding.severity for finding in gates.findings}
    with db.transaction():
        builds.set_verdict(db, build, "blocked" if "block" in severities else "held" if severities else "passed")
        kept_models.note(site, db, gates)
    return gates


def _leaving(site: Site, db: Connection, build: Build) -> dict[str, Model]:
    """The published tables that no model makes any more. To drop one is a change like any other, behind its gate."""
    staying = {(model.published_in, model.table) for model in build.marts.values()}
    everything = [table.raw_name for table in site.tables]
    leaving = {}
    for schema, table in published_tables.known(db) - staying:
        unknown = Model(schema, table, [], True, None, [], inputs=everything, published_in=schema)
        model = replace(builds.last_mart(db, schema, table) or unknown, schema=schema)
        leaving[model.name] = model
    return leaving


def _bearing_on(gates: Gates, finding: Finding) -> set[str]:
    """The tables that may hold a row which the finding is about."""
    if finding.source != MODELS:
        return {f"raw_{finding.source}.{finding.table_name}"}
    failing = set(finding.at) & gates.models.keys()
    above = {name for name in gates.models if failing & gates.descendants([name])} if failing else set()
    return above | gates.descendants(failing)


def _raise_alerts(site: Site, db: Connection, build: Build, gates: Gates, found: list[Finding]) -> None:
    """A block alerts through its failing task. Holds and quiet days leave the run green, so they alert from here."""

    def contract(source: str, table_name: str) -> Contract:
        about = [each for each in found if (each.source, each.table_name) == (source, table_name)]
        sources = gates.sources_of(about[0]) if about else {source} & site.sources.keys()
        return required_contract(site, site.sources[min(sources)].daily_dag if sources else VERIFY)

    waiting = [
        Alert(
            key=str(hold.hold_id),
            contract=contract(hold.source, hold.table_name),
            title=f"Hold {hold.hold_id} keeps data back",
            body=str(hold),
            runbook="a-hold-is-waiting",
            day=latest_day(db, build.mark),
        )
        for hold in holds.open_holds(db)
    ]
    raising.sync(db, site.settings, "holds", waiting)
    for finding in (each for each in found if each.severity == "alert"):
        news = Alert(
            key=finding.message,
            contract=contract(finding.source, finding.table_name),
            title=f"`{finding.check_name}` of {label(finding.source, finding.table_name)} needs a look",
            body=f"{finding.message}\n{finding.next_step}",
            runbook="a-check-alerts",
            day=finding.day,
        )
        raising.notify_once(db, site.settings, "checks", news)

"""The gate: acts on what the audit finds, and is the only way to a publication."""

from dataclasses import dataclass

from daybook.audit.checks import Audit, run_checks
from daybook.core.contracts import Contract, required_contract
from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, findings, holds, locks, stateful
from daybook.ledger.builds import Build
from daybook.ledger.coverage import latest_day, latest_published_day
from daybook.operations import data_docs
from daybook.operations.alerts import raising
from daybook.operations.alerts.raising import Alert
from daybook.publish import publication

SHOWN_WARNINGS = 20


@dataclass(frozen=True)
class Outcome:
    """How a build fared, if it was not blocked."""

    summary: str
    is_held: bool = False


def audit(site: Site, reuse: bool = False) -> Outcome:
    """Raises Blocked if a blocking check fails. With `reuse`, an earlier pass of the same build will do."""
    with locks.locked(site, "audit") as db:
        build = finished_build(db)
        if build.verdict == "published" or (reuse and build.verdict == "passed"):
            return Outcome("passed already")
        return _judge(site, db, build)


def publish(site: Site) -> Outcome:
    with locks.locked(site, "publish") as db:
        return let_through(site, db)


def let_through(site: Site, db: Connection) -> Outcome:
    """For the holder of the lock: publish the latest build, after judging it if no audit has passed it."""
    build = finished_build(db)
    if build.verdict == "published":
        return Outcome(f"published already, up to load {build.mark}")
    if build.verdict != "passed":
        outcome = _judge(site, db, build)
        if outcome.is_held:
            return outcome
    return Outcome(publication.publish(site, db, build))


def finished_build(db: Connection) -> Build:
    build = builds.last_build(db)
    if build and build.error:
        raise Blocked(build.error)
    if not build or not build.is_finished:
        raise NotYet("The latest dbt build did not finish. Its retry will; if it has none left, run any day again.")
    return build


def _judge(site: Site, db: Connection, build: Build) -> Outcome:
    found = run_checks(site, db, build)
    for validation in found.validations:
        if validation.finding.severity != "warn":
            data_docs.write_page(site, validation)
    with db.transaction():
        findings.replace(db, found.findings)
        holds.update(db, found.of_severity("hold"))
        builds.set_verdict(db, build, _verdict(found))
        stateful.suspect(db, [f"raw_{each.source}.{each.table_name}" for each in found.of_severity("block", "hold")])
        _raise_alerts(site, db, build, found)

    if blocking := found.of_severity("block"):
        causes = [f"Blocked: {each.message}" for each in blocking]
        next_steps = dict.fromkeys(each.next_step for each in blocking)
        raise Blocked("\n".join([*causes, _what_readers_see(db), *next_steps]))
    if found.of_severity("hold"):
        return Outcome("\n".join([*map(str, holds.open_holds(db)), _what_readers_see(db)]), is_held=True)
    messages = [*build.warnings, *(each.message for each in found.of_severity("alert", "warn"))]
    warnings = [f"Warning: {message}" for message in messages]
    return Outcome("\n".join(["passed", *warnings[:SHOWN_WARNINGS]]))


def _verdict(found: Audit) -> builds.Verdict:
    if found.of_severity("block"):
        return "blocked"
    return "held" if found.of_severity("hold") else "passed"


def _raise_alerts(site: Site, db: Connection, build: Build, found: Audit) -> None:
    """A block alerts through its failing task. Holds and quiet days leave the run green, so they alert from here."""

    def contract(source: str) -> Contract:
        return required_contract(site, site.sources[source].daily_dag)

    waiting = [
        Alert(
            key=str(hold.hold_id),
            contract=contract(hold.source),
            title=f"Hold {hold.hold_id} keeps data back",
            body=str(hold),
            runbook="a-hold-is-waiting",
            day=latest_day(db, build.mark),
        )
        for hold in holds.open_holds(db)
    ]
    raising.sync(db, site.settings, "holds", waiting)
    for finding in found.of_severity("alert"):
        news = Alert(
            key=finding.message,
            contract=contract(finding.source),
            title=f"`{finding.check_name}` of {finding.table_name} needs a look",
            body=f"{finding.message}\n{finding.next_step}",
            runbook="a-check-alerts",
            day=finding.day,
        )
        raising.notify_once(db, site.settings, "checks", news)


def _what_readers_see(db: Connection) -> str:
    day = latest_published_day(db)
    return f"Readers still see the publication of {day}." if day else "Nothing has been published yet."

"""The gate: acts on what the audit finds, and is the only way to a publication."""

from dataclasses import dataclass

from daybook.audit.checks import run_checks
from daybook.core.errors import Blocked, KeptBack, NotYet, Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import MODELS
from daybook.ledger import builds, findings, holds, locks
from daybook.ledger.builds import Build
from daybook.ledger.coverage import latest_published_day
from daybook.ledger.findings import BAD_SUITE, BROKEN, IN_THE_WAY, Finding
from daybook.ledger.gates import Gates
from daybook.operations import verdicts
from daybook.publish import publication
from daybook.publish.locking import InTheWay

SHOWN_WARNINGS = 20
SHOWN_TABLES = 10


@dataclass(frozen=True)
class Outcome:
    """How a run's own tables fared, if they were not blocked."""

    summary: str
    is_held: bool = False


def audit(site: Site, reuse: bool = False, source: str | None = None) -> Outcome:
    """Raises if a check blocks that source, or any if none is given. With `reuse`, an earlier pass will do."""
    with locks.locked(site, "audit") as db:
        build = finished_build(db)
        if build.verdict == "published" or (reuse and build.verdict == "passed"):
            return Outcome("passed already")
        _judge(site, db, build)
        notes = [each.message for each in findings.latest(db) if each.severity in ("alert", "warn")]
        warnings = [f"Warning: {message}" for message in [*build.warnings, *notes]]
        summary = "\n".join(["passed", *warnings[:SHOWN_WARNINGS]])
        return _outcome(db, verdicts.gates_of(site, db, build), source, summary)


def publish(site: Site, source: str | None = None) -> Outcome:
    with locks.locked(site, "publish") as db:
        return let_through(site, db, source)


def let_through(site: Site, db: Connection, source: str | None = None) -> Outcome:
    """For the holder of the lock: publish all of the latest build that passes. Then raises as `audit` does."""
    build = finished_build(db)
    if build.verdict == "published":
        return Outcome(f"published already, up to load {build.mark}")
    if not build.verdict:
        _judge(site, db, build)
    findings.forget(db, IN_THE_WAY)
    while True:
        gates = verdicts.settle(site, db, build)
        try:
            summary = publication.publish(site, db, build, gates)
        except InTheWay as error:
            findings.add(db, [_in_the_way(gates, error)])
        else:
            return _outcome(db, gates, source, summary)


def finished_build(db: Connection) -> Build:
    build = builds.last_build(db)
    if build and build.error:
        raise Blocked(build.error)
    if not build or not build.is_finished:
        raise NotYet("The latest dbt build did not finish. Its retry will; if it has none left, run any day again.")
    return build


def _judge(site: Site, db: Connection, build: Build) -> None:
    verdicts.record(site, db, build, run_checks(site, db, build))


def _in_the_way(gates: Gates, error: InTheWay) -> Finding:
    return Finding(IN_THE_WAY, MODELS, gates.models[error.model].short_name, "block", str(error), at=[error.model])


def _outcome(db: Connection, gates: Gates, source: str | None, summary: str) -> Outcome:
    own = gates.about(source)
    if blocking := [each for each in own if each.severity == "block"]:
        causes = [each.message if each.check_name == BROKEN else f"Blocked: {each.message}" for each in blocking]
        next_steps = dict.fromkeys(each.next_step for each in blocking if each.next_step)
        message = "\n".join([*causes, _what_readers_see(db, gates, source, own), *next_steps])
        raise Refused(message) if any(each.check_name == BAD_SUITE for each in blocking) else KeptBack(message)
    if own:
        waiting = map(str, holds.of_findings(db, own))
        return Outcome("\n".join([*waiting, _what_readers_see(db, gates, source, own)]), is_held=True)
    if others := _tables(gates, gates.findings):
        causes = list(dict.fromkeys(each.cause for each in gates.findings))
        summary += f"\nKept back by {' and '.join(causes)}: {others}. See `daybook status`."
    return Outcome(summary)


def _what_readers_see(db: Connection, gates: Gates, source: str | None, own: list[Finding]) -> str:
    concerned = {source} if source else {each for finding in own for each in gates.sources_of(finding)}
    if not concerned <= gates.shut_sources:
        return f"Kept back: {_tables(gates, own) or 'no published table'}. The rest is published."
    days = [day for each in concerned if (day := latest_published_day(db, each))]
    return f"Readers still see the publication of {max(days)}." if days else "Nothing has been published yet."


def _tables(gates: Gates, causes: list[Finding]) -> str:
    """The published tables that these keep back."""
    models = [gates.models[name] for name, why in gates.kept_back.items() if any(each in causes for each in why)]
    tables = sorted(model.short_name for model in models if model.is_mart)
    more = f" and {len(tables) - SHOWN_TABLES} more" if len(tables) > SHOWN_TABLES else ""
    return ", ".join(tables[:SHOWN_TABLES]) + more

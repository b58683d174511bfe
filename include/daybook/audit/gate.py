"""Runs every check on the latest build, and records the verdict."""

from contextlib import closing
from dataclasses import dataclass
from datetime import date
from typing import Any

from daybook import ledger
from daybook.alerts import incidents
from daybook.alerts.incidents import Alert
from daybook.audit import deletes, holds, totals, volume
from daybook.audit.finding import Candidate, Finding
from daybook.audit.suites import Deletes, load_suite
from daybook.audit.values import Validator
from daybook.contracts import daily_contract
from daybook.errors import Blocked, NotYet
from daybook.postgres import Connection, scalar
from daybook.site import Site
from daybook.transform import models_of

SHOWN_WARNINGS = 20


@dataclass(frozen=True)
class Verdict:
    summary: str
    is_held: bool = False


def audit(site: Site, reuse: bool = False) -> Verdict:
    """Raises Blocked if a blocking check fails. With `reuse`, an earlier pass of the same build will do."""
    with ledger.locked(site, "audit") as db:
        build = finished_build(db)
        if build.verdict == "published" or (reuse and build.verdict == "passed"):
            return Verdict("passed already")
        return judge(site, db, build)


def finished_build(db: Connection) -> Any:
    build = ledger.last_build(db)
    if build and build.error:
        raise Blocked(build.error)
    if not build or not build.finished_at:
        raise NotYet("The latest dbt build did not finish. Its retry will; if it has none left, run any day again.")
    return build


def judge(site: Site, db: Connection, build: Any) -> Verdict:
    found = _findings(site, Candidate(db, ledger.published_mark(db), build.mark, models_of(build)))
    blocking, holding = ([each for each in found if each.severity == severity] for severity in ("block", "hold"))
    warning = [each for each in found if each.severity in ("alert", "warn")]
    with db.transaction():
        db.execute("delete from daybook.findings")
        db.cursor().executemany(
            "insert into daybook.findings values (%s, %s, %s, %s, %s, %s, %s, %s)",
            [
                [f.check, f.table.source, f.table.name, f.severity, f.message, f.next_step, f.keys, f.items]
                for f in found
            ],
        )
        holds.update(db, holding)
        _raise_alerts(site, db, found)
        verdict = "blocked" if blocking else "held" if holding else "passed"
        db.execute("update daybook.builds set verdict = %s where build_id = %s", [verdict, build.build_id])

    if blocking:
        causes = [f"Blocked: {each.message}" for each in blocking]
        raise Blocked("\n".join([*causes, _what_readers_see(db), *dict.fromkeys(each.next_step for each in blocking)]))
    if holding:
        return Verdict("\n".join([*map(holds.describe, holds.open_holds(db)), _what_readers_see(db)]), is_held=True)
    return Verdict("\n".join(["passed", *(f"Warning: {each.message}" for each in warning[:SHOWN_WARNINGS])]))


def _findings(site: Site, candidate: Candidate) -> list[Finding]:
    found: list[Finding] = []
    with closing(Validator(site, candidate)) as validator:
        for table in site.tables:
            suite = load_suite(site.settings, table)
            with candidate.db.transaction():
                # Statistics are always older than the latest load, and would have Postgres scan all of raw for it.
                candidate.db.execute("set local enable_seqscan = off")
                found += totals.findings(candidate, table)
                found += deletes.findings(candidate, table, suite.deletes if suite else Deletes())
            if suite:
                found += validator.findings(table, suite)
                found += volume.findings(site.settings, candidate, table, suite)
    return found


def _raise_alerts(site: Site, db: Connection, found: list[Finding]) -> None:
    """A block alerts through its failing task. Holds and quiet days leave the run green, so they alert from here."""

    def alert(key: str, source: str, title: str, body: str, runbook: str, day: date | None) -> Alert:
        return Alert(key, daily_contract(site.settings, site.sources[source]), title, body, runbook, day)

    latest = scalar(db, "select max(day) from daybook.batches")
    waiting = (
        alert(
            str(hold.hold_id),
            hold.source,
            f"Hold {hold.hold_id} keeps data back",
            holds.describe(hold),
            "a-hold-is-waiting",
            latest,
        )
        for hold in holds.open_holds(db)
    )
    incidents.sync(db, site.settings, "holds", waiting)
    for each in found:
        if each.severity == "alert":
            title, body = f"`{each.check}` of {each.table.name} needs a look", f"{each.message}\n{each.next_step}"
            news = alert(each.message, each.table.source, title, body, "a-check-alerts", each.day)
            incidents.notify_once(db, site.settings, "checks", news)


def _what_readers_see(db: Connection) -> str:
    day = ledger.latest_published_day(db)
    return f"Readers still see the publication of {day}." if day else "Nothing has been published yet."

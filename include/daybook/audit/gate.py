"""Runs every check on the latest build, and records the verdict."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from daybook import ledger
from daybook.audit import deletes, holds, totals
from daybook.audit.finding import Candidate, Finding
from daybook.audit.suites import load_suite
from daybook.audit.values import Validator
from daybook.errors import Blocked, NotYet
from daybook.postgres import Connection, scalar
from daybook.site import Site
from daybook.transform import models_of


@dataclass(frozen=True)
class Verdict:
    summary: str
    is_held: bool = False


def audit(site: Site) -> Verdict:
    """Raises Blocked if a blocking check fails."""
    with ledger.locked(site, "audit") as db:
        build = finished_build(db)
        if build.verdict == "published":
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
    blocking, holding, warning = ([f for f in found if f.severity == each] for each in ("block", "hold", "warn"))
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
        verdict = "blocked" if blocking else "held" if holding else "passed"
        db.execute("update daybook.builds set verdict = %s where build_id = %s", [verdict, build.build_id])

    if blocking:
        causes = [f"Blocked: {each.message}" for each in blocking]
        raise Blocked("\n".join([*causes, _what_readers_see(db), *dict.fromkeys(each.next_step for each in blocking)]))
    if holding:
        return Verdict("\n".join([*map(holds.describe, holds.open_holds(db)), _what_readers_see(db)]), is_held=True)
    return Verdict("\n".join(["passed", *(f"Warning: {each.message}" for each in warning)]))


def _findings(site: Site, candidate: Candidate) -> list[Finding]:
    found: list[Finding] = []
    with closing(Validator(site.url_of("warehouse"), candidate)) as validator:
        for table in (table for source in site.sources.values() for table in source.tables.values()):
            found += totals.findings(candidate, table)
            found += deletes.findings(candidate, table)
            if suite := load_suite(site.settings, table):
                found += validator.findings(table, suite)
    return found


def _what_readers_see(db: Connection) -> str:
    day = scalar(db, "select max(day) from daybook.batches where load_id <= %s", [ledger.published_mark(db)])
    return f"Readers still see the publication of {day}." if day else "Nothing has been published yet."

"""A day far quieter than its weekday usually is. A history that is being loaded only reports."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from statistics import median

from psycopg.sql import Identifier

from daybook.audit.candidate import Candidate
from daybook.audit.subjects import Subject
from daybook.core.days import Days
from daybook.core.postgres import pairs, sql
from daybook.ledger import decisions, kept_back, loads, model_rows
from daybook.ledger.coverage import coverage
from daybook.ledger.findings import Finding, Severity

CHECK = "volume"
WEEKS = 8
MIN_WEEKS = 3


def findings(candidate: Candidate, subject: Subject) -> Iterator[Finding]:
    suite = subject.suite
    if not (suite.volume and suite.day):
        return
    passed = _passed_marks(candidate, subject)
    earlier = _earlier_weekdays(candidate, passed)
    query = sql(
        "select {day}, count(*) from {model} where {day} = any({days}::date[]) group by 1",
        day=Identifier(suite.day),
        model=subject.model.relation,
        days=list(set(earlier).union(*earlier.values())),
    )
    counts = pairs(candidate.db, query)
    batches = loads.batches_between(candidate.db, min(passed.values()), candidate.mark)
    scheduled = {batch.day for batch in batches if batch.source in passed and batch.is_scheduled}
    approved = _approved(candidate, subject)

    quiet = []
    for day, weekdays in earlier.items():
        rule = next((each for each in suite.volume if each.holds_on(day)), None)
        item = json.dumps(str(day)) if subject.file.table else model_rows.item_for(subject.model, day=day)
        if not rule or len(weekdays) < MIN_WEEKS or json.loads(item) in approved:
            continue
        count = counts.get(day, 0)
        usual = median(counts.get(each, 0) for each in weekdays)
        shortfall = (usual - count) / usual if usual >= rule.min_median else 0
        if shortfall < rule.alert_below:
            continue
        message = (
            f"{day} has {count:,} rows of {subject.file.label},"
            f" {shortfall:.0%} below the usual {usual:,g} of a {day:%A} (`{CHECK}`)."
        )
        if day not in scheduled:
            quiet.append(message)
            continue
        severity: Severity = "hold" if shortfall >= rule.hold_below else "alert"
        again = f"If rows are missing, mend the source, then:  {Days(day, day).command(min(passed))} --reextract"
        yield subject.file.finding(CHECK, severity, message, again, items=[item], day=day)

    if quiet:
        *others, latest = quiet
        if others:
            latest += f" Earlier days that are as quiet: {len(others)}."
        yield subject.file.finding(CHECK, "warn", latest)


def _passed_marks(candidate: Candidate, subject: Subject) -> dict[str, int]:
    """Of the sources whose days count. A model may have been kept back while its sources went on."""
    if subject.file.table:
        return {subject.file.source: candidate.passed[subject.file.source]}
    sources = subject.model.sources & candidate.passed.keys()
    if not sources:
        raise subject.file.fault(f"`volume` counts the days of a source, and {subject.model.table} reads none")
    kept = kept_back.by_model(candidate.db).get(subject.model.name)
    marks = candidate.passed | (kept.marks if kept else {})
    return {source: marks[source] for source in sources}


def _approved(candidate: Candidate, subject: Subject) -> list[object]:
    if subject.file.table:
        return list(map(json.loads, decisions.let_through(candidate.db, subject.file.table, CHECK)))
    return list(model_rows.let_through(candidate.db, subject.model, CHECK))


def _earlier_weekdays(candidate: Candidate, passed: dict[str, int]) -> dict[date, set[date]]:
    """For each new day, in order, the days that it is compared with. A day counts once all the sources have it."""

    def days_up_to(marks: dict[str, int]) -> set[date]:
        return set.intersection(*(coverage(candidate.db, source, mark).published for source, mark in marks.items()))

    settings = candidate.site.settings
    # The first day also holds all that is older, so its count says nothing.
    ordinary = days_up_to(dict.fromkeys(passed, candidate.mark)) - {settings.start_date, *settings.closed_days}
    new = ordinary - days_up_to(passed)
    return {day: ordinary & {day - timedelta(weeks=week) for week in range(1, WEEKS + 1)} for day in sorted(new)}

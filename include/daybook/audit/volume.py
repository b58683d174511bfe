"""A day far quieter than its weekday usually is. A history that is being loaded only reports."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from statistics import median

from psycopg.sql import Identifier

from daybook.audit.candidate import Candidate
from daybook.audit.suites import Suite
from daybook.core.days import Days
from daybook.core.postgres import pairs, sql
from daybook.core.sources import Table
from daybook.ledger import decisions
from daybook.ledger.coverage import coverage, new_days
from daybook.ledger.findings import Finding, Severity

CHECK = "volume"
WEEKS = 8
MIN_WEEKS = 3


def findings(candidate: Candidate, table: Table, suite: Suite) -> Iterator[Finding]:
    if not (suite.volume and suite.day):
        return
    earlier = _earlier_weekdays(candidate, table)
    query = sql(
        "select {day}, count(*) from {model} where {day} = any({days}::date[]) group by 1",
        day=Identifier(suite.day),
        model=candidate.models[suite.model].relation,
        days=list(set(earlier).union(*earlier.values())),
    )
    counts = pairs(candidate.db, query)
    scheduled = {batch.day for batch in candidate.batches if batch.source == table.source and batch.is_scheduled}
    approved = decisions.let_through(candidate.db, table, CHECK)

    quiet = []
    for day, weekdays in earlier.items():
        rule = next((each for each in suite.volume if each.holds_on(day)), None)
        item = json.dumps(str(day))
        if not rule or len(weekdays) < MIN_WEEKS or item in approved:
            continue
        count = counts.get(day, 0)
        usual = median(counts.get(each, 0) for each in weekdays)
        shortfall = (usual - count) / usual if usual >= rule.min_median else 0
        if shortfall < rule.alert_below:
            continue
        message = (
            f"{day} has {count:,} {table.name}, {shortfall:.0%} below the usual {usual:,g} of a {day:%A} (`{CHECK}`)."
        )
        if day not in scheduled:
            quiet.append(message)
            continue
        severity: Severity = "hold" if shortfall >= rule.hold_below else "alert"
        again = f"If rows are missing, mend the source, then:  {Days(day, day).command(table.source)} --reextract"
        yield Finding(CHECK, table.source, table.name, severity, message, again, items=[item], day=day)

    if quiet:
        *others, latest = quiet
        if others:
            latest += f" Earlier days that are as quiet: {len(others)}."
        yield Finding(CHECK, table.source, table.name, "warn", latest)


def _earlier_weekdays(candidate: Candidate, table: Table) -> dict[date, set[date]]:
    """For each new day, in order, the days that it is compared with."""
    settings = candidate.site.settings
    # The first day also holds all that is older, so its count says nothing.
    unusual = {settings.start_date, *settings.closed_days}
    ordinary = coverage(candidate.db, table.source, candidate.mark).published - unusual
    new = new_days(candidate.db, table.source, candidate.mark) - unusual
    return {day: ordinary & {day - timedelta(weeks=week) for week in range(1, WEEKS + 1)} for day in sorted(new)}

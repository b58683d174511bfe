"""A day far quieter than its weekday usually is. A history that is being loaded only reports."""

import json
from collections.abc import Iterator
from datetime import date, timedelta
from statistics import median

from psycopg.sql import Identifier

from daybook import ledger
from daybook.audit.finding import Candidate, Finding, Severity, is_let_through
from daybook.audit.suites import Suite
from daybook.postgres import sql
from daybook.settings import Settings
from daybook.sources import Table

CHECK = "volume"
WEEKS = 8
MIN_WEEKS = 3


def findings(settings: Settings, candidate: Candidate, table: Table, suite: Suite) -> Iterator[Finding]:
    if not (suite.volume and suite.day):
        return
    db, model = candidate.db, candidate.models[suite.model]
    loaded = ledger.loaded_days(db, table.source, candidate.mark)
    # The first day also holds all that is older, so its count says nothing.
    ordinary = loaded - {settings.start_date, *settings.closed_days}
    new = sorted(ordinary - ledger.loaded_days(db, table.source, candidate.published))
    earlier = {day: ordinary & {day - timedelta(weeks=week) for week in range(1, WEEKS + 1)} for day in new}
    query = sql(
        "select {day}, count(*) from {model} where {day} = any({days}::date[]) group by 1",
        day=Identifier(suite.day),
        model=Identifier(model.schema, model.table),
        days=list(set(new).union(*earlier.values())),
    )
    counts: dict[date, int] = dict(db.execute(query).fetchall())
    query_scheduled = "select day from daybook.batches where source = %s and is_scheduled and load_id > %s"
    scheduled = {row.day for row in db.execute(query_scheduled, [table.source, candidate.published])}

    quiet = []
    for day in new:
        rule = next((each for each in suite.volume if each.holds_on(day)), None)
        if not rule or len(earlier[day]) < MIN_WEEKS:
            continue
        usual = median(counts.get(each, 0) for each in earlier[day])
        count, item = counts.get(day, 0), json.dumps(str(day))
        shortfall = (usual - count) / usual if usual >= rule.min_median else 0
        if shortfall < rule.alert_below or is_let_through(db, table, CHECK, item):
            continue
        severity: Severity = "warn" if day not in scheduled else "hold" if shortfall >= rule.hold_below else "alert"
        message = (
            f"{day} has {count:,} {table.name}, {shortfall:.0%} below the usual {usual:,g} of a {day:%A} (`{CHECK}`)."
        )
        again = f"If rows are missing, mend the source, then:  daybook run {day} --source {table.source} --reextract"
        if severity == "warn":
            quiet.append(message)
        else:
            yield Finding(CHECK, table, severity, message, again, items=[item], day=day)
    if quiet:
        others = f" Earlier days that are as quiet: {len(quiet) - 1}." if quiet[1:] else ""
        yield Finding(CHECK, table, "warn", quiet[-1] + others)

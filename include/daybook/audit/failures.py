"""From a check that failed to the rows that fail it, less those that people have let through."""

import json
from dataclasses import replace
from hashlib import sha256
from textwrap import shorten

from psycopg.sql import Composable

from daybook.audit import wording
from daybook.audit.candidate import Candidate
from daybook.audit.subjects import Subject
from daybook.audit.suites import Check
from daybook.audit.values import Failure
from daybook.audit.wording import SAMPLE_KEYS, Failing
from daybook.core.keys import key_text
from daybook.core.postgres import column_types, definitions, joined, names, real_day, records, sql, sql_file
from daybook.core.sources import MODELS, Table
from daybook.ledger import decisions, model_rows
from daybook.ledger.builds import Model
from daybook.ledger.findings import SHUTS_THE_GATE, Finding, Severity
from daybook.ledger.model_rows import NamedRow, Naming
from daybook.warehouse import access, raw

MAX_KEYS = 100_000
OBSERVED_LENGTH = 200


def finding_of(candidate: Candidate, subject: Subject, failure: Failure) -> Finding | None:
    """None, if people have let it all through."""
    check = failure.check
    if not failure.rows:
        return _of_aggregate(candidate, subject, check, failure.observed)
    if subject.file.table:
        return _of_table(candidate, subject, subject.file.table, check, failure.rows)
    return of_model(
        candidate, subject.model, check.name, check.severity, failure.rows, check.columns, subject.suite.day
    )


def of_model(
    candidate: Candidate,
    model: Model,
    check: str,
    severity: Severity,
    rows: Composable,
    columns: list[str],
    day: str | None,
) -> Finding | None:
    """`rows` selects whole rows of the model, and `columns` are those that the check is about."""
    db = candidate.db
    naming = model_rows.naming_of(candidate.site, db, model)
    shown = wording.showable(candidate, model, columns)
    accepted = model_rows.let_through(db, model, check)
    found = model_rows.name_rows(db, naming, rows, _limit(severity), but=accepted, shown=shown, day=day)
    if not found:
        return None
    table = next((each for each in candidate.site.tables if each.raw_name == model.name), None)
    failing = Failing(
        check=check,
        label=table.label if table else naming.name,
        argument=candidate.site.name_of(table) if table else wording.argument_for(candidate, model),
        model=model,
        rows=found,
        keys=[key_text(naming, row.key) for row in found[:SAMPLE_KEYS]],
        shown=shown,
    )
    finding = _finding(candidate, failing, MODELS, failing.label, severity)
    return replace(finding, at=[model.name], rows_of=_same_rows(candidate, naming))


def _same_rows(candidate: Candidate, naming: Naming) -> str | None:
    """The one raw table behind the model that has its key, by name and by type."""
    types = column_types(candidate.db, naming.model.relation)
    key = {name: types.get(name) for name in naming.key}
    behind = [table for table in candidate.site.tables if table.raw_name in naming.model.inputs]
    alike = [table.raw_name for table in behind if table.key_types == key]
    return alike[0] if len(alike) == 1 else None


def _of_table(candidate: Candidate, subject: Subject, table: Table, check: Check, rows: Composable) -> Finding | None:
    shown = wording.showable(candidate, subject.model, check.columns)
    query = sql_file(
        __file__,
        "failing_rows.sql",
        unexpected=rows,
        key=names(table.key),
        key_types=definitions(table.key_types),
        day=real_day(subject.suite.day),
        values=joined(sql("to_jsonb(unexpected.*) ->> {name}", name=name) for name in shown),
        latest=raw.latest(table, "failing", candidate.mark),
        content=raw.content("version"),
        let_through=decisions.let_through(candidate.db, table, check.name),
        limit=_limit(check.severity),
    )
    found = records(candidate.db, NamedRow, query)
    if not found:
        return None
    keys = [] if table.has_personal_key else [key_text(table, row.key) for row in found[:SAMPLE_KEYS]]
    failing = Failing(check.name, table.label, candidate.site.name_of(table), subject.model, found, keys, shown)
    return replace(_finding(candidate, failing, table.source, table.name, check.severity), rows_of=table.raw_name)


def _finding(candidate: Candidate, failing: Failing, source: str, table_name: str, severity: Severity) -> Finding:
    return Finding(
        failing.check,
        source,
        table_name,
        severity,
        message=wording.message(candidate, failing),
        next_step=wording.next_step(failing),
        keys=[row.key for row in failing.rows],
        items=[row.content for row in failing.rows],
        model=failing.model.name,
        sample=wording.sample(candidate, failing) if severity in SHUTS_THE_GATE else "[]",
        day=failing.rows[0].last_day,
    )


def _limit(severity: Severity) -> int:
    return MAX_KEYS if severity in SHUTS_THE_GATE else SAMPLE_KEYS


def _of_aggregate(candidate: Candidate, subject: Subject, check: Check, observed: str) -> Finding | None:
    """It has no rows to name. An approval covers a source's table until that is published, and a model's one figure."""
    db = candidate.db
    table = subject.file.table
    if table:
        item = json.dumps({"after_load": candidate.passed[table.source]})
        approved = list(map(json.loads, decisions.let_through(db, table, check.name)))
    else:
        item = model_rows.item_for(subject.model, observed=sha256(observed.encode()).hexdigest())
        approved = model_rows.let_through(db, subject.model, check.name)
    if json.loads(item) in approved:
        return None
    message = f"{subject.file.label} fails `{check.name}`"
    if observed != str(None) and wording.showable(candidate, subject.model, check.columns) == check.columns:
        harmless = access.without_personal(db, candidate.site.tables, observed)
        message += f" (observed: {shorten(harmless, OBSERVED_LENGTH)})"
    return subject.file.finding(check.name, check.severity, f"{message}.", wording.FIX, items=[item])

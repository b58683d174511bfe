"""Runs every check on a build."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from psycopg.sql import Composable, Identifier

from daybook.audit import completeness, dbt_tests, decided, deletes, failures, totals, volume
from daybook.audit.candidate import Candidate
from daybook.audit.subjects import Subject, SuiteFile, suite_files
from daybook.audit.suites import Deletes
from daybook.audit.values import Validator
from daybook.core.contracts import require_no_stray_contract
from daybook.core.errors import Refused
from daybook.core.postgres import Connection, names, sql
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.ledger import builds, findings, loads, plans, publications
from daybook.ledger.builds import Build, Model
from daybook.ledger.findings import BAD_SUITE, BROKEN, Finding
from daybook.ledger.gates import Gates
from daybook.warehouse import schemas

CHANGED_ROWS = "changed_rows"


@dataclass(frozen=True)
class Audit:
    """What the checks found."""

    findings: list[Finding] = field(default_factory=list)
    # The tables whose suites could not run, each as a source and a name.
    unchecked: set[tuple[str, str]] = field(default_factory=set)


def run_checks(site: Site, db: Connection, build: Build) -> Audit:
    """For the holder of the lock."""
    files = suite_files(site, build.by_table)
    require_no_stray_contract(site.settings)
    passed = publications.passed_marks(db, site.sources)
    batches = loads.batches_between(db, min(passed.values(), default=0), build.mark)
    unpassed = [batch for batch in batches if batch.load_id > passed.get(batch.source, build.mark)]
    candidate = Candidate(site, db, build, passed, unpassed)

    audit = Audit([*decided.rollbacks(db), *decided.missed_quarantines(candidate), *dbt_tests.findings(candidate)])
    rules = {}
    with closing(Validator(site, db, schemas.AUDIT)) as validator:
        for file in files:
            try:
                subject = file.subject(site, build.by_table)
                rules[file.source, file.table_name] = subject.suite.deletes
                _run_suite(candidate, validator, subject, audit)
            except Refused as error:
                audit.findings.append(file.finding(BAD_SUITE, "block", str(error)))
                audit.unchecked.add((file.source, file.table_name))
    _drop_changed_rows(db)
    for table in site.tables:
        audit.findings.extend(_of_raw(candidate, table, rules.get((table.source, table.name), Deletes())))
    return audit


def _of_raw(candidate: Candidate, table: Table, rule: Deletes) -> list[Finding]:
    with candidate.db.transaction():
        # Statistics are always older than the latest load, and would have Postgres scan all of raw for it.
        candidate.db.execute("set local enable_seqscan = off")
        return [
            *completeness.findings(candidate, table),
            *totals.findings(candidate, table),
            *deletes.findings(candidate, table, rule),
        ]


def _run_suite(candidate: Candidate, validator: Validator, subject: Subject, audit: Audit) -> None:
    db = candidate.db
    model = subject.model
    if model.name in candidate.build.unbuilt:
        audit.unchecked.add((subject.file.source, subject.file.table_name))
        audit.findings.extend(_without_its_model(candidate, subject.file, model))
        return
    subject.require_columns(db)
    changed = _changed_rows(db, model) if subject.suite.checks else None
    for failure in validator.failures(subject, changed, is_new=not candidate.mark):
        if finding := failures.finding_of(candidate, subject, failure):
            audit.findings.append(finding)
    audit.findings.extend(volume.findings(candidate, subject))


def _without_its_model(candidate: Candidate, file: SuiteFile, model: Model) -> Iterator[Finding]:
    """A source's rows stay unchecked, also where that model's failure would not have kept them back."""
    gates = Gates(candidate.build.models, candidate.site.sources, findings.broken(candidate.db))
    if file.table and file.source not in gates.shut_sources:
        message = f"{file.label} cannot be checked, because {model.table} was not built."
        yield file.finding(f"{BROKEN} of {model.table}", "block", message, "See why:  daybook status")


def _changed_rows(db: Connection, model: Model) -> Composable | None:
    """They are read once for each scope, so they are looked up once, and copied."""
    state = builds.model_state(db, model)
    # One that no change has reached is judged like any whole build, because its suite may have changed.
    if state == "published" and model.name in plans.patchable(db):
        return None
    if state != "changed" or not model.key:
        return model.relation
    _drop_changed_rows(db)
    copy = Identifier(schemas.AUDIT, CHANGED_ROWS)
    statement = "create unlogged table {copy} as select * from {whole} where ({key}) in (select {key} from {log})"
    db.execute(
        sql(statement, copy=copy, whole=model.relation, key=names(model.key), log=schemas.change_log(model.name))
    )
    return sql("{copy} as {name}", copy=copy, name=Identifier(model.table))


def _drop_changed_rows(db: Connection) -> None:
    schemas.drop_relation(db, schemas.AUDIT, CHANGED_ROWS, cascade=True)

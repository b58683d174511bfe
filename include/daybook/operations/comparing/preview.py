"""What a checkout's dbt project would change for readers. It needs an analyst's login, and nothing of the stack."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from psycopg.sql import Composable, Identifier

from daybook.audit import dbt_tests
from daybook.audit.subjects import Subject, suite_files
from daybook.audit.values import Validator
from daybook.core.errors import Refused
from daybook.core.postgres import Connection, column_types, joined, scalar, sql
from daybook.core.site import Site
from daybook.ledger import decisions, deployed, kept_back, model_rows
from daybook.ledger.builds import Model
from daybook.ledger.deployed import Deployed
from daybook.ledger.findings import Severity
from daybook.ledger.publications import with_schema
from daybook.operations.comparing import comparison
from daybook.operations.comparing.comparison import Difference, Pairing
from daybook.transform import digests, trial
from daybook.transform.trial import Trial
from daybook.warehouse import schemas

AFRESH = "stateful, so built afresh here. In production its older rows stay as they are"
EMPTIED = "all null here, as columns made from personal ones are, and not compared"


@dataclass(frozen=True)
class Problem:
    """`headline` holds no value of any row. `detail` may."""

    severity: Severity
    headline: str
    detail: str = ""


@dataclass(frozen=True)
class Preview:
    """`built` are the changed models and their descendants."""

    built: list[str]
    problems: list[Problem]
    differences: list[Difference]
    notes: list[str]

    @property
    def would_block(self) -> bool:
        return any(problem.severity == "block" for problem in self.problems)


def preview(site: Site, by: str | None = None) -> Preview:
    """The site's warehouse is reached as the analyst."""
    with site.warehouse() as db:
        production = deployed.read(db)
        if not production:
            raise Refused("Production has built nothing yet, so there is nothing to compare with. Run a day first.")
        tried = trial.build_changes(site, production, model_rows.quarantined(db))
        return Preview(
            built=sorted(tried.models[name].table for name in tried.built),
            problems=[*_of_dbt(site, db, tried), *_of_suites(site, db, tried)],
            differences=list(_for_readers(site, db, production, tried, by)),
            notes=list(_notes(site, db, production)),
        )


def _of_dbt(site: Site, db: Connection, tried: Trial) -> Iterator[Problem]:
    for result in tried.results:
        if result.has_failed and result.node_id.startswith("unit_test."):
            yield Problem("block", f"The unit test {result.name} fails.", result.message)
        elif result.has_failed and not result.found_rows:
            yield Problem("block", f"dbt failed on {result.name}.", result.message)
        elif result.has_warned:
            yield Problem("warn", f"dbt warns of {result.name}.", result.message)
    if skipped := sorted(each.name for each in tried.results if each.is_skipped and not each.is_test):
        yield Problem("warn", f"Below that failure, these were not built or compared: {', '.join(skipped)}.")
    for test in tried.failed_tests:
        traced = dbt_tests.trace(site, db, tried.models, test)
        if not traced:
            yield Problem("block", f"The test {test.name} fails.", test.message)
        elif count := _unaccepted(db, traced[1], _accepted_rows(db, traced[0], test.name)):
            yield Problem("block", _rows_fail(count, traced[0], test.name))


def _of_suites(site: Site, db: Connection, tried: Trial) -> Iterator[Problem]:
    by_table = {model.table: model for model in tried.models.values()}
    by_table |= {model.short_name: model for model in tried.models.values() if model.is_mart}
    subjects = [file.subject(site, by_table) for file in suite_files(site, by_table)]
    with closing(Validator(site, db, db.info.user)) as validator:
        for subject in (each for each in subjects if each.model.name in tried.built):
            subject.require_columns(db)
            for failure in validator.failures(subject, subject.model.relation):
                check = failure.check
                if not failure.rows:
                    yield Problem(check.severity, f"{subject.model.table} fails `{check.name}`.", failure.observed)
                elif count := _unaccepted(db, failure.rows, _accepted(db, subject, check.name)):
                    yield Problem(check.severity, _rows_fail(count, subject.model, check.name))


def _accepted(db: Connection, subject: Subject, check: str) -> Composable:
    """Whether people have let the row `own` through."""
    table = subject.file.table
    if not table:
        return _accepted_rows(db, subject.model, check)
    return decisions.has_accepted_key(table, check, "own")


def _accepted_rows(db: Connection, model: Model, check: str) -> Composable:
    return model_rows.is_named(model_rows.let_through(db, model, check), "own")


def _unaccepted(db: Connection, rows: Composable, is_accepted: Composable) -> int:
    query = "select count(*) from ({rows}\n) as own where not {is_accepted}"
    return int(scalar(db, sql(query, rows=rows, is_accepted=is_accepted)))


def _rows_fail(count: int, model: Model, check: str) -> str:
    return (
        f"{count:,} rows of {model.table} fail `{check}`." if count > 1 else f"1 row of {model.table} fails `{check}`."
    )


def _for_readers(
    site: Site, db: Connection, production: Deployed, tried: Trial, by: str | None
) -> Iterator[Difference]:
    marts = {model.short_name: model for model in tried.models.values() if model.is_mart}
    for name in sorted({*marts, *production.marts}):
        model = marts.get(name)
        published = Identifier(*with_schema(name).split(".", 1))
        exists = schemas.exists(db, published)
        if not model:
            yield Difference(name, remark="no longer published")
        elif model.name not in tried.built:
            yield from [] if name in production.marts else [Difference(name, remark="new")]
        elif exists and not scalar(db, "select has_table_privilege(%s, 'select')", [published.as_string()]):
            yield comparison.withheld(name)
        else:
            yield _compared(site, db, model, published if exists else None, by)


def _compared(site: Site, db: Connection, model: Model, published: Identifier | None, by: str | None) -> Difference:
    """An analyst's build has null in personal columns, and so in most that are made from them."""
    personal = model_rows.personal_columns(site, model)
    emptied = []
    if personal and published:
        now_empty = _empty_columns(db, model.relation) - _empty_columns(db, published) - personal
        emptied = sorted(now_empty & column_types(db, published).keys())
    pairing = Pairing(model.key, model.day_column or model.window, by, left_out={*personal, *emptied})
    found = comparison.compare(db, model.short_name, published, model.relation, pairing)
    remarks = [found.remark]
    if published and model.kind == "stateful":
        remarks.append(AFRESH)
    if emptied:
        remarks.append(f"{EMPTIED}: {', '.join(emptied)}")
    return replace(found, remark="; ".join(filter(None, remarks)))


def _empty_columns(db: Connection, table: Identifier) -> set[str]:
    """None, for a table without rows."""
    columns = list(column_types(db, table))
    counts = joined(sql("count({name})", name=Identifier(name)) for name in columns)
    [(rows, *filled)] = db.execute(sql("select count(*), {counts} from {table}", counts=counts, table=table))
    return {name for name, count in zip(columns, filled, strict=True) if rows and not count}


def _notes(site: Site, db: Connection, production: Deployed) -> Iterator[str]:
    for name, value in digests.unseen_by_dbt(site.settings).items():
        if production.ground.get(name) != value:
            yield f"Every model was built, because production has another value for the project's {name}."
    if waiting := [each.table_name for each in kept_back.by_model(db).values() if each.table_name]:
        yield f"A shut gate keeps back {', '.join(waiting)}. Their differences include the rows that wait there."

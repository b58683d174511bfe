"""From a dbt test that found rows to the rows of the table that it tests, so that people can decide about them."""

from collections.abc import Iterator
from dataclasses import replace

import psycopg
from psycopg.sql import SQL, Composable, Identifier

from daybook.audit import failures, wording
from daybook.audit.candidate import Candidate
from daybook.core.postgres import Connection, column_types, joined, scalar, sql
from daybook.core.site import Site
from daybook.core.sources import MODELS
from daybook.ledger.builds import FailedTest, Model
from daybook.ledger.findings import Finding

# Each of these tests selects the values that are wrong, in its first column.
BY_VALUE = ("accepted_values", "relationships", "unique")
UNTRACED = "To accept or quarantine its rows, have the test select their key."


def findings(candidate: Candidate) -> Iterator[Finding]:
    for test in candidate.build.failed_tests:
        traced = trace(candidate.site, candidate.db, candidate.build.models, test)
        if not traced:
            table = test.tested[0].partition(".")[2] if test.tested else test.name
            message = f"{table} fails `{test.name}`: {test.message}."
            yield Finding(test.name, MODELS, table, "block", message, f"{wording.FIX} {UNTRACED}", at=test.at)
            continue
        model, rows = traced
        columns = [test.column.strip('"')] if test.column else []
        day = (
            model.day_column
            if column_types(candidate.db, model.relation).get(model.day_column or "") == "date"
            else None
        )
        if finding := failures.of_model(candidate, model, test.name, "block", rows, columns, day):
            yield replace(finding, at=test.at)


def trace(site: Site, db: Connection, models: dict[str, Model], test: FailedTest) -> tuple[Model, Composable] | None:
    """The tested table, and the query for its rows that fail. None, unless they account for all that the test found."""
    tables = _raw_tables(site) | models
    for model in (tables[name] for name in test.tested if name in tables):
        try:
            with db.transaction():
                rows = _of_generic_test(model, test) or _by_shared_columns(db, model, test)
                if rows and scalar(db, sql("select exists ({rows}\n)", rows=rows)):
                    return model, rows
        except psycopg.ProgrammingError:
            continue
    return None


def _raw_tables(site: Site) -> dict[str, Model]:
    """A test may be on a source."""
    return {
        table.raw_name: Model(
            table.raw_schema,
            table.name,
            key=table.key,
            is_mart=False,
            day_column=None,
            parents=[],
            inputs=[table.raw_name],
            row_key=table.key,
        )
        for table in site.tables
    }


def _of_generic_test(model: Model, test: FailedTest) -> Composable | None:
    if not (test.column and test.kind in ("not_null", *BY_VALUE)):
        return None
    rows = sql("select * from {model} where ({where}\n) and ", model=model.relation, where=SQL(test.where or "true"))
    if test.kind == "not_null":
        return rows + sql("({column}) is null", column=SQL(test.column))
    wrong = "({column}) in (select value from ({test}\n) as wrong (value))"
    return rows + sql(wrong, column=SQL(test.column), test=SQL(test.sql))


def _by_shared_columns(db: Connection, model: Model, test: FailedTest) -> Composable | None:
    """For a test that selects the model's key, or all of its columns."""
    found = sql("({test}\n) as found", test=SQL(test.sql))
    selected = {
        column.name for column in db.execute(sql("select * from {found} limit 0", found=found)).description or ()
    }
    columns = list(column_types(db, model.relation))
    key = next((each for each in (model.row_key, columns) if each and set(each) <= selected), None)
    if not key:
        return None

    def key_of(alias: str) -> Composable:
        """As JSON, a null equals a null."""
        values = (sql("to_jsonb({alias}.{name})", alias=SQL(alias), name=Identifier(name)) for name in key)
        return sql("array[{values}]", values=joined(values))

    parts = {"found": found, "model": model.relation, "found_key": key_of("found"), "own_key": key_of("own")}
    strangers = "select exists (select {found_key} from {found} except select {own_key} from {model} as own)"
    if scalar(db, sql(strangers, **parts)):
        return None
    return sql("select * from {model} as own where {own_key} in (select {found_key} from {found})", **parts)

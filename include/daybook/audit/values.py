"""Great Expectations guards values: those of the rows that changed, or for a check across rows, those of all."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import great_expectations as gx
import psycopg
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier

from daybook.audit import failures, gx_internals
from daybook.audit.candidate import Candidate
from daybook.audit.failures import VIEW, VIEW_NAME
from daybook.audit.suites import Check, Suite, suite_file
from daybook.core.errors import NotYet, Refused
from daybook.core.postgres import column_types, conninfo, names, scalar, sql
from daybook.core.sources import Table
from daybook.ledger import builds
from daybook.ledger.builds import Model
from daybook.ledger.findings import Finding
from daybook.warehouse import access, schemas

COPY = Identifier(schemas.AUDIT, "changed_rows")


@dataclass(frozen=True)
class Validation:
    """A finding, with the result of Great Expectations that it came from."""

    finding: Finding
    result: ExpectationSuiteValidationResult


@dataclass(frozen=True)
class Scope:
    """The rows that a check is about. Checks with the same scope are run together."""

    where: str
    since: date | None
    until: date | None
    is_changed_only: bool
    # Whether no rows at all can fail it.
    counts_rows: bool
    # Without their values, the result of a check that names no rows would say nothing.
    result_format: str

    @classmethod
    def of(cls, check: Check, expectation: Any) -> "Scope":
        return cls(
            check.where,
            check.since,
            check.until,
            is_changed_only=gx_internals.is_of_one_row(expectation),
            counts_rows=check.type.startswith("expect_table_"),
            result_format="BOOLEAN_ONLY" if gx_internals.names_rows(expectation) else "BASIC",
        )


class Validator:
    """Runs suites on one candidate, through one context of Great Expectations."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self.db = candidate.db
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(),
            analytics_enabled=False,
            progress_bars={"globally": False},
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        login = conninfo_to_dict(conninfo(candidate.site.url_of("warehouse")))
        login["options"] = f"{login['options']} -c search_path={schemas.AUDIT}"
        # The address must look like one, but connect_args decide where it leads, and keep the password out of it.
        self.warehouse = self.context.data_sources.add_postgres(
            "warehouse",
            connection_string="postgresql+psycopg2://pipeline@localhost/warehouse",
            kwargs={"connect_args": login},
        )
        self.db.execute(sql("set search_path = {schema}", schema=Identifier(schemas.AUDIT)))

    def close(self) -> None:
        self.warehouse.get_engine().dispose()
        self.warehouse.get_execution_engine().close()
        self._clear()

    def failures(self, table: Table, suite: Suite) -> Iterator[Validation]:
        model = self._model(table, suite)
        by_scope: dict[Scope, dict[str, Any]] = defaultdict(dict)
        for check in suite.checks:
            expectation = _expectation(table, check)
            by_scope[Scope.of(check, expectation)][check.name] = expectation

        state = builds.model_state(self.db, model)
        if state == "published":
            return
        self._clear()
        changed = self._changed_rows(model) if model.key and state == "changed" else model.relation
        for scope, expectations in by_scope.items():
            self._show(changed if scope.is_changed_only else model.relation, scope, suite, table)
            # On no rows, aggregate expectations fail. A day without rows is not a fault.
            has_rows = scalar(self.db, sql("select exists (select from {view})", view=VIEW))
            if has_rows or (scope.counts_rows and self.candidate.mark):
                yield from self._validate(table, suite, scope, expectations)

    def _model(self, table: Table, suite: Suite) -> Model:
        model = self.candidate.models.get(suite.model)
        if not model:
            raise Refused(f"Fix {suite_file(table)}: there is no model {suite.model}.")
        types = column_types(self.db, model.relation)
        if suite.day and types.get(suite.day) != "date":
            raise Refused(f"Fix {suite_file(table)}: `day` must be a column of {suite.model} of type date.")
        if suite.checks and (lacking := set(table.key) - types.keys()):
            raise Refused(f"Fix {suite_file(table)}: {suite.model} lacks {min(lacking)}, by which rows are named.")
        return model

    def _changed_rows(self, model: Model) -> Composable:
        """They are read once for each scope, so they are looked up once, and copied."""
        copy = "create unlogged table {copy} as select * from {whole} where ({key}) in (select {key} from {changes})"
        changes = schemas.change_log(model.name)
        self.db.execute(sql(copy, copy=COPY, whole=model.relation, key=names(model.key), changes=changes))
        return sql("{copy} as {name}", copy=COPY, name=Identifier(model.table))

    def _show(self, source: Composable, scope: Scope, suite: Suite, table: Table) -> None:
        """Point the view at the rows in scope."""
        rows = sql("select * from {rows} where ({where}\n)", rows=source, where=SQL(scope.where))
        if suite.day and (scope.since or scope.until):
            in_dates = " and ({day} <@ daterange({since}, {until}, '[]') or {day} is null)"
            rows += sql(in_dates, day=Identifier(suite.day), since=scope.since, until=scope.until)
        try:
            self.db.execute(sql("create or replace view {view} as {rows}", view=VIEW, rows=rows))
        except psycopg.ProgrammingError as error:
            raise Refused(
                f"Fix {suite_file(table)}: in `where: {scope.where}`, {error.diag.message_primary}."
            ) from None

    def _clear(self) -> None:
        self.db.execute(sql("drop view if exists {view}; drop table if exists {copy}", view=VIEW, copy=COPY))

    def _validate(self, table: Table, suite: Suite, scope: Scope, expectations: dict[str, Any]) -> Iterator[Validation]:
        name = f"{table.source}.{table.name}.{len(self.warehouse.assets)}"
        asset = self.warehouse.add_table_asset(name, table_name=VIEW_NAME)
        batch = asset.add_batch_definition_whole_table("unpublished").get_batch()
        together = gx.ExpectationSuite(name=name, expectations=list(expectations.values()))
        validation = batch.validate(together, result_format=scope.result_format)
        failed = {each.expectation_config.meta["check"]: each for each in validation.results if not each.success}
        for check in (check for check in suite.checks if check.name in failed):
            result = failed[check.name]
            if causes := _errors(result):
                message = self._without_personal(f"The check `{check.name}` of {table.name} could not run: {causes}")
                raise NotYet(message) if "OperationalError" in causes else Refused(message)
            if gx_internals.names_rows(expectations[check.name]):
                keys = gx_internals.failing_keys(batch, expectations[check.name], table.key)
                finding = failures.of_rows(self.candidate, table, suite, check, SQL(keys))
            else:
                observed = self._without_personal(str(result.result.get("observed_value", "a failure")))
                finding = failures.of_aggregate(self.candidate, table, check, observed)
            if finding:
                yield Validation(finding, validation)

    def _without_personal(self, text: str) -> str:
        return access.without_personal(self.db, self.candidate.site.tables, text)


def _expectation(table: Table, check: Check) -> Any:
    written = {"type": check.type, "kwargs": check.kwargs, "meta": {"check": check.name}}
    try:
        [expectation] = gx.ExpectationSuite(name="one", expectations=[written]).expectations
    except (gx.exceptions.GreatExpectationsError, ValueError) as error:
        raise Refused(f"Fix `{check.name}` in {suite_file(table)}: {error}") from None
    return expectation


def _errors(result: ExpectationValidationResult) -> str:
    info = result.exception_info or {}
    errors = [info] if "exception_message" in info else info.values()
    return " ".join({each["exception_message"] for each in errors if each["exception_message"]})

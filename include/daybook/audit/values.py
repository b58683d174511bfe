"""Great Expectations guards values: those of the rows that changed, or for a check across rows, those of all."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

import great_expectations as gx
import psycopg
from great_expectations.core import ExpectationValidationResult
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier

from daybook.audit import gx_internals
from daybook.audit.subjects import Subject
from daybook.audit.suites import Check
from daybook.core.errors import NotYet, Refused
from daybook.core.postgres import Connection, column_types, conninfo, options, scalar, sql
from daybook.core.site import Site
from daybook.warehouse import access

# The rows that a check is run on.
VIEW = "audited_rows"


@dataclass(frozen=True)
class Failure:
    """A check that fails. `rows` selects those that fail it, until the next failure is asked for."""

    check: Check
    rows: Composable | None = None
    # For a check that names no rows.
    observed: str = ""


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
    """Runs suites through one context of Great Expectations. It keeps a view in `schema` while it does."""

    def __init__(self, site: Site, db: Connection, schema: str) -> None:
        self.site = site
        self.db = db
        self.view = Identifier(schema, VIEW)
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(),
            analytics_enabled=False,
            progress_bars={"globally": False},
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        login = conninfo_to_dict(conninfo(site.url_of("warehouse"), options(db)))
        login["options"] = f"{login['options']} -c search_path={Identifier(schema).as_string()}"
        # The address must look like one, but connect_args decide where it leads, and keep the password out of it.
        self.warehouse = self.context.data_sources.add_postgres(
            "warehouse",
            connection_string="postgresql+psycopg2://pipeline@localhost/warehouse",
            kwargs={"connect_args": login},
        )
        self.db.execute(sql("set search_path = {schema}", schema=Identifier(schema)))

    def close(self) -> None:
        self.warehouse.get_engine().dispose()
        self.warehouse.get_execution_engine().close()
        self.clear()

    def clear(self) -> None:
        self.db.execute(sql("drop view if exists {view}", view=self.view))

    def failures(self, subject: Subject, changed: Composable | None, is_new: bool = False) -> Iterator[Failure]:
        """`changed` are the rows for the checks of single rows, or None if the model is as it was when it passed.

        With `is_new`, the warehouse has no rows yet.
        """
        by_scope: dict[Scope, dict[str, Any]] = defaultdict(dict)
        for check in subject.suite.checks:
            expectation = _expectation(subject, check)
            by_scope[Scope.of(check, expectation)][check.name] = expectation
        if not changed:
            return
        self.clear()
        for scope, expectations in by_scope.items():
            self._show(changed if scope.is_changed_only else subject.model.relation, scope, subject)
            # On no rows, aggregate expectations fail. A day without rows is not a fault.
            has_rows = scalar(self.db, sql("select exists (select from {view})", view=self.view))
            if has_rows or (scope.counts_rows and not is_new):
                yield from self._validate(subject, scope, expectations)

    def _show(self, source: Composable, scope: Scope, subject: Subject) -> None:
        """Point the view at the rows in scope."""
        day = subject.suite.day
        rows = sql("select * from {rows} where ({where}\n)", rows=source, where=SQL(scope.where))
        if day and (scope.since or scope.until):
            in_dates = " and ({day} <@ daterange({since}, {until}, '[]') or {day} is null)"
            rows += sql(in_dates, day=Identifier(day), since=scope.since, until=scope.until)
        try:
            self.db.execute(sql("create or replace view {view} as {rows}", view=self.view, rows=rows))
        except (psycopg.ProgrammingError, psycopg.DataError) as error:
            raise subject.file.fault(f"in `where: {scope.where}`, {error.diag.message_primary}") from None

    def _validate(self, subject: Subject, scope: Scope, expectations: dict[str, Any]) -> Iterator[Failure]:
        file = subject.file
        name = f"{file.source}.{file.table_name}.{len(self.warehouse.assets)}"
        asset = self.warehouse.add_table_asset(name, table_name=VIEW)
        batch = asset.add_batch_definition_whole_table("unpublished").get_batch()
        together = gx.ExpectationSuite(name=name, expectations=list(expectations.values()))
        validation = batch.validate(together, result_format=scope.result_format)
        failed = {each.expectation_config.meta["check"]: each for each in validation.results if not each.success}
        for check in (check for check in subject.suite.checks if check.name in failed):
            result = failed[check.name]
            if causes := _errors(result):
                message = f"The check `{check.name}` of {file.label} could not run: {causes}"
                message = access.without_personal(self.db, self.site.tables, message)
                raise NotYet(message) if "OperationalError" in causes else Refused(message)
            if gx_internals.names_rows(expectations[check.name]):
                columns = list(column_types(self.db, self.view))
                rows = gx_internals.failing_rows(batch, expectations[check.name], columns)
                yield Failure(check, rows=SQL(rows))
            else:
                yield Failure(check, observed=str(result.result.get("observed_value", "a failure")))


def _expectation(subject: Subject, check: Check) -> Any:
    written = {"type": check.type, "kwargs": check.kwargs, "meta": {"check": check.name}}
    try:
        [expectation] = gx.ExpectationSuite(name="one", expectations=[written]).expectations
    except (gx.exceptions.GreatExpectationsError, ValueError) as error:
        raise Refused(f"Fix `{check.name}` in {subject.file.path}: {error}") from None
    return expectation


def _errors(result: ExpectationValidationResult) -> str:
    info = result.exception_info or {}
    errors = [info] if "exception_message" in info else info.values()
    return " ".join({each["exception_message"] for each in errors if each["exception_message"]})

"""Great Expectations guards the values of the rows that changed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import great_expectations as gx
from great_expectations.core import ExpectationSuiteValidationResult, ExpectationValidationResult
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier

from daybook.audit import failures
from daybook.audit.candidate import Candidate
from daybook.audit.failures import VIEW, VIEW_NAME
from daybook.audit.suites import Check, Suite, suite_file
from daybook.core.errors import NotYet, Refused
from daybook.core.postgres import conninfo, names, scalar, sql
from daybook.core.sources import Table
from daybook.ledger import builds
from daybook.ledger.builds import Model
from daybook.ledger.findings import Finding
from daybook.warehouse import schemas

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

    @property
    def is_dated(self) -> bool:
        return bool(self.since or self.until)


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
        by_scope = defaultdict(list)
        for check in suite.checks:
            by_scope[Scope(check.where, check.since, check.until)].append(check)
        model = self.candidate.models.get(suite.model)
        if not model:
            raise Refused(f"Fix {suite_file(table)}: there is no model {suite.model}.")
        if not suite.day and any(scope.is_dated for scope in by_scope):
            raise Refused(f"Fix {suite_file(table)}: a check with dates needs `day`.")

        unpublished = self._unpublished_rows(model)
        for scope, checks in by_scope.items():
            self._show(unpublished, scope, suite)
            # On no rows, aggregate expectations fail. A day without rows is not a fault.
            if scalar(self.db, sql("select exists (select from {view})", view=VIEW)):
                yield from self._validate(table, suite, checks)

    def _unpublished_rows(self, model: Model) -> Composable:
        """Great Expectations reads its rows three times a check, so the changed ones are looked up once, and copied."""
        self._clear()
        if not model.key or builds.model_state(self.db, model) == "rebuilt":
            return model.relation
        copy = "create unlogged table {copy} as select * from {whole} where ({key}) in (select {key} from {changes})"
        changes = schemas.change_log(model.name)
        self.db.execute(sql(copy, copy=COPY, whole=model.relation, key=names(model.key), changes=changes))
        return sql("{copy} as {name}", copy=COPY, name=Identifier(model.table))

    def _show(self, unpublished: Composable, scope: Scope, suite: Suite) -> None:
        """Point the view at the rows in scope."""
        rows = sql("select * from {rows} where ({where})", rows=unpublished, where=SQL(scope.where))
        if suite.day and scope.is_dated:
            in_dates = " and {day} <@ daterange({since}, {until}, '[]')"
            rows += sql(in_dates, day=Identifier(suite.day), since=scope.since, until=scope.until)
        self.db.execute(sql("create or replace view {view} as {rows}", view=VIEW, rows=rows))

    def _clear(self) -> None:
        self.db.execute(sql("drop view if exists {view}; drop table if exists {copy}", view=VIEW, copy=COPY))

    def _validate(self, table: Table, suite: Suite, checks: list[Check]) -> Iterator[Validation]:
        result = self._run(table, checks)
        failed = {each.expectation_config.meta["position"]: each.result for each in result.results if not each.success}
        for position, details in sorted(failed.items()):
            if finding := failures.describe(self.candidate, table, suite, checks[position], details):
                yield Validation(finding, result)

    def _run(self, table: Table, checks: list[Check]) -> ExpectationSuiteValidationResult:
        name = f"{table.source}.{table.name}.{len(self.warehouse.assets)}"
        asset = self.warehouse.add_table_asset(name, table_name=VIEW_NAME)
        batch = asset.add_batch_definition_whole_table("unpublished").get_batch()
        expectations = [
            {"type": check.type, "kwargs": check.kwargs, "meta": {"check": check.name, "position": position}}
            for position, check in enumerate(checks)
        ]
        try:
            suite = gx.ExpectationSuite(name=name, expectations=expectations)
        except (gx.exceptions.GreatExpectationsError, ValueError) as error:
            raise Refused(f"Fix {suite_file(table)}: {error}") from None
        detail = {"result_format": "COMPLETE", "unexpected_index_column_names": table.key}
        validation = batch.validate(suite, result_format=detail)
        for result in validation.results:
            if not result.success and not result.result:
                raise _could_not_run(table, result)
        return validation


def _could_not_run(table: Table, result: ExpectationValidationResult) -> Exception:
    info = result.exception_info
    errors = [info] if "exception_message" in info else info.values()
    causes = " ".join({each["exception_message"] for each in errors})
    message = f"The check `{result.expectation_config.meta['check']}` of {table.name} could not run: {causes}"
    return NotYet(message) if "OperationalError" in causes else Refused(message)

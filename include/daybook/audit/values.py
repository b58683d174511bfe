"""Great Expectations guards the values of the rows that changed."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import great_expectations as gx
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier

from daybook.audit import data_docs, failures
from daybook.audit.failures import VIEW, VIEW_NAME
from daybook.audit.finding import Candidate, Finding
from daybook.audit.suites import Check, Suite
from daybook.errors import NotYet, Refused
from daybook.postgres import conninfo, names, scalar, sql
from daybook.site import Site
from daybook.sources import Table
from daybook.transform import Model

COPY = Identifier("daybook", "changed_rows")


class Validator:
    def __init__(self, site: Site, candidate: Candidate) -> None:
        self.site, self.candidate = site, candidate
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(),
            analytics_enabled=False,
            progress_bars={"globally": False},
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        login = conninfo_to_dict(conninfo(site.url_of("warehouse")))
        # The address must look like one, but connect_args decide where it leads, and keep the password out of it.
        self.warehouse = self.context.data_sources.add_postgres(
            "warehouse",
            connection_string="postgresql+psycopg2://pipeline@localhost/warehouse",
            kwargs={"connect_args": login | {"options": f"{login['options']} -c search_path=daybook"}},
        )
        candidate.db.execute("set search_path = daybook")

    def close(self) -> None:
        self.warehouse.get_engine().dispose()
        self.warehouse.get_execution_engine().close()
        self._clear()

    def findings(self, table: Table, suite: Suite) -> Iterator[Finding]:
        by_scope = defaultdict(list)
        for check in suite.checks:
            by_scope[check.where, check.since, check.until].append(check)
        model = self.candidate.models.get(suite.model)
        if not model or (not suite.day and any(since or until for _, since, until in by_scope)):
            problem = "a check with dates needs `day`" if model else f"there is no model {suite.model}"
            raise Refused(f"Fix include/expectations/{table.source}/{table.name}.yml: {problem}.")
        db, unpublished = self.candidate.db, self._unpublished_rows(model)
        for (where, since, until), checks in by_scope.items():
            rows = sql("select * from {rows} where ({where})", rows=unpublished, where=SQL(where))
            if suite.day and (since or until):
                in_dates = " and {day} <@ daterange({since}, {until}, '[]')"
                rows += sql(in_dates, day=Identifier(suite.day), since=since, until=until)
            db.execute(sql("create or replace view {view} as {rows}", view=VIEW, rows=rows))
            # On no rows, aggregate expectations fail. A day without orders is not a fault.
            if scalar(db, sql("select exists (select from {view})", view=VIEW)):
                yield from self._validate(table, suite, checks)

    def _unpublished_rows(self, model: Model) -> Composable:
        """Great Expectations reads its rows three times a check, so the changed ones are looked up once, and copied."""
        self._clear()
        db, whole = self.candidate.db, Identifier(model.schema, model.table)
        if scalar(db, "select state from daybook.models where name = %s", [model.table]) == "rebuilt":
            return whole
        copy = "create unlogged table {copy} as select * from {whole} where ({key}) in (select {key} from {changes})"
        db.execute(sql(copy, copy=COPY, whole=whole, key=names(model.key), changes=Identifier("changes", model.table)))
        return sql("{copy} as {name}", copy=COPY, name=Identifier(model.table))

    def _clear(self) -> None:
        self.candidate.db.execute(sql("drop view if exists {view}; drop table if exists {copy}", view=VIEW, copy=COPY))

    def _validate(self, table: Table, suite: Suite, checks: list[Check]) -> Iterator[Finding]:
        name = f"{table.source}.{table.name}.{len(self.warehouse.assets)}"
        asset = self.warehouse.add_table_asset(name, table_name=VIEW_NAME)
        batch = asset.add_batch_definition_whole_table("unpublished").get_batch()
        validation = self._run(batch, name, checks, table)
        failed = {
            each.expectation_config.meta["position"]: each.result for each in validation.results if not each.success
        }
        for position, result in sorted(failed.items()):
            if finding := failures.describe(self.candidate, table, suite, checks[position], result):
                if finding.severity != "warn":
                    data_docs.write_page(self.site, table, finding.check, validation)
                yield finding

    def _run(self, batch: Any, name: str, checks: list[Check], table: Table) -> Any:
        expectations = [
            {"type": check.type, "kwargs": check.kwargs, "meta": {"check": check.name, "position": position}}
            for position, check in enumerate(checks)
        ]
        try:
            suite = gx.ExpectationSuite(name=name, expectations=expectations)
        except (gx.exceptions.GreatExpectationsError, ValueError) as error:
            raise Refused(f"Fix include/expectations/{table.source}/{table.name}.yml: {error}") from None
        detail = {"result_format": "COMPLETE", "unexpected_index_column_names": table.key}
        validation = batch.validate(suite, result_format=detail)
        for result in validation.results:
            if not result.success and not result.result:
                check, info = result.expectation_config.meta["check"], result.exception_info
                causes = {
                    each["exception_message"] for each in ([info] if "exception_message" in info else info.values())
                }
                error_type = NotYet if any("OperationalError" in cause for cause in causes) else Refused
                raise error_type(f"The check `{check}` of {table.name} could not run: {' '.join(causes)}")
        return validation

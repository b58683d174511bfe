"""Great Expectations guards the values of the rows that changed."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import Any

import great_expectations as gx
from great_expectations.data_context.types.base import DataContextConfig, InMemoryStoreBackendDefaults
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier

from daybook import raw
from daybook.audit.finding import Candidate, Finding, let_through
from daybook.audit.suites import Check, Suite
from daybook.decisions import key_text
from daybook.errors import NotYet, Refused
from daybook.postgres import conninfo, definitions, names, scalar, sql, sql_file
from daybook.sources import Table

SAMPLE_KEYS = 10
MAX_KEYS = 100_000
VIEW = "audited_rows"


class Validator:
    def __init__(self, url: str, candidate: Candidate) -> None:
        self.candidate = candidate
        config = DataContextConfig(
            store_backend_defaults=InMemoryStoreBackendDefaults(),
            analytics_enabled=False,
            progress_bars={"globally": False},
        )
        self.context = gx.get_context(project_config=config, mode="ephemeral")
        login = conninfo_to_dict(conninfo(url))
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

    def findings(self, table: Table, suite: Suite) -> Iterator[Finding]:
        by_scope = defaultdict(list)
        for check in suite.checks:
            by_scope[check.where, check.since, check.until].append(check)
        db, view = self.candidate.db, Identifier("daybook", VIEW)
        for scope, checks in by_scope.items():
            rows = self._unpublished_rows(table, suite, *scope)
            db.execute(sql("drop view if exists {view}; create view {view} as {rows}", view=view, rows=rows))
            # On no rows, aggregate expectations fail. A day without orders is not a fault.
            if scalar(db, sql("select exists (select from {view})", view=view)):
                yield from self._validate(table, suite, checks)
            db.execute(sql("drop view {view}", view=view))

    def _unpublished_rows(
        self, table: Table, suite: Suite, where: str, since: date | None, until: date | None
    ) -> Composable:
        model = self.candidate.models.get(suite.model)
        if not model or ((since or until) and not suite.day):
            problem = "a check with dates needs `day`" if model else f"there is no model {suite.model}"
            raise Refused(f"Fix include/expectations/{table.source}/{table.name}.yml: {problem}.")
        rows = sql(
            "select * from {model} where ({where})", model=Identifier(model.schema, model.table), where=SQL(where)
        )
        if scalar(self.candidate.db, "select state from daybook.models where name = %s", [suite.model]) != "rebuilt":
            changes = Identifier("changes", suite.model)
            rows += sql(" and ({key}) in (select {key} from {changes})", key=names(model.key), changes=changes)
        if suite.day and (since or until):
            rows += sql(
                " and {day} <@ daterange({since}, {until}, '[]')", day=Identifier(suite.day), since=since, until=until
            )
        return rows

    def _validate(self, table: Table, suite: Suite, checks: list[Check]) -> Iterator[Finding]:
        name = f"{table.source}.{table.name}.{len(self.warehouse.assets)}"
        asset = self.warehouse.add_table_asset(name, table_name=VIEW)
        batch = asset.add_batch_definition_whole_table("unpublished").get_batch()
        for position, result in self._run(batch, name, dict(enumerate(checks)), table).items():
            if not result.success and (finding := self._finding(table, suite, checks[position], result.result)):
                yield finding

    def _run(self, batch: Any, name: str, checks: dict[int, Check], table: Table) -> dict[int, Any]:
        expectations = [
            {"type": check.type, "kwargs": check.kwargs, "meta": {"check": check.name, "position": position}}
            for position, check in checks.items()
        ]
        try:
            suite = gx.ExpectationSuite(name=name, expectations=expectations)
        except (gx.exceptions.GreatExpectationsError, ValueError) as error:
            raise Refused(f"Fix include/expectations/{table.source}/{table.name}.yml: {error}") from None
        detail = {"result_format": "COMPLETE", "unexpected_index_column_names": table.key}
        results = batch.validate(suite, result_format=detail).results
        for result in results:
            if not result.success and not result.result:
                check, info = result.expectation_config.meta["check"], result.exception_info
                causes = {
                    each["exception_message"] for each in ([info] if "exception_message" in info else info.values())
                }
                error_type = NotYet if any("OperationalError" in cause for cause in causes) else Refused
                raise error_type(f"The check `{check}` of {table.name} could not run: {' '.join(causes)}")
        return {result.expectation_config.meta["position"]: result for result in results}

    def _finding(self, table: Table, suite: Suite, check: Check, result: dict[str, Any]) -> Finding | None:
        if "unexpected_index_query" not in result:
            message = f"{table.name} fails `{check.name}` (observed: {result.get('observed_value')})."
            item = f'{{"load": {self.candidate.mark}}}'
            return Finding(
                check.name, table, check.severity, message, "Fix it at the source and run again.", items=[item]
            )
        query = sql_file(
            "failing_rows",
            unexpected=SQL(result["unexpected_index_query"].rstrip("; \n").replace("%%", "%")),
            rows=Identifier("daybook", VIEW),
            key=names(table.key),
            key_types=definitions(table.key_types),
            day=Identifier(suite.day) if suite.day else None,
            latest=raw.latest(table, "failing", self.candidate.mark),
            content=raw.content("version"),
            let_through=let_through(table, check.name),
            limit=SAMPLE_KEYS if check.severity == "warn" else MAX_KEYS,
        )
        rows = self.candidate.db.execute(query).fetchall()
        if not rows:
            return None
        total, sample = rows[0].total, [key_text(table, row.key) for row in rows[:SAMPLE_KEYS]]
        days = sorted({str(row.day) for row in rows if row.day})
        where = f"key{'s' * (total > 1)} {', '.join(sample)}{', ...' * (total > len(sample))}"
        where += f"; day {days[0]}" if len(days) == 1 else f"; days {days[0]} to {days[-1]}" if days else ""
        what = f"{total:,} {table.name} fail" if total > 1 else f"1 row of {table.name} fails"
        which = shlex.join(sample) if total <= SAMPLE_KEYS else f"--check {shlex.quote(check.name)}"
        name = table.name if table.source == "shop" else f"{table.source}.{table.name}"
        return Finding(
            check.name,
            table,
            check.severity,
            f"{what} `{check.name}` ({where}).",
            f'Fix {"them" if total > 1 else "it"} at the source and run again, or:  daybook accept {name} {which} --why "..."',
            keys=[row.key for row in rows],
            items=[row.content for row in rows],
        )

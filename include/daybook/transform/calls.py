"""The calls of dbt that make up one build."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import psycopg

from daybook.core.days import ONE_DAY, Days, midnight
from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, model_rows, plans
from daybook.transform import dbt, dbt_internals, failures, parsing, run_dates
from daybook.transform.dbt_internals import Result
from daybook.transform.manifest_internals import Project
from daybook.warehouse import access


@dataclass(frozen=True)
class Caller:
    """Calls dbt for one build. A fault that stops all of it is recorded on that build."""

    site: Site
    db: Connection
    build_id: int
    variables: dict[str, str]
    builder: dbt.Builder
    # The models that have failed, by their ids. One that lacks a day must not get the next.
    broken: dict[str, Result] = field(default_factory=dict)

    def parse(self, days: Days, write_manifest: bool = False) -> Project:
        outcome = parsing.parse(self.site.settings, self.variables, days)
        if error := not outcome.success and failures.of_whole_call(outcome.exception, []):
            raise self._failed(error)
        try:
            project = Project(outcome.result, self.site.settings, dbt.manifest_file() if write_manifest else None)
        except Blocked as error:
            raise self._failed(error) from None
        quarantined = model_rows.quarantined(self.db)
        for parsed in project.models:
            if personal := model_rows.personal_columns(self.site, parsed.model):
                project.hide_from_analysts(parsed, sorted(personal))
            if parsed.model.name in quarantined:
                project.keep_out(parsed, quarantined[parsed.model.name])
        return project

    def build(
        self, project: Project, days: Days, flags: list[str], note: Callable[[list[Result]], None]
    ) -> list[Result]:
        """`note` is given the results, also those of a call that fails."""
        zone = self.site.settings.timezone
        batched = {parsed.node_id for parsed in project.stateful}
        span = midnight(days.first, zone), midnight(days.last + ONE_DAY, zone)
        common = [f"--exclude={dbt.REPORTS}", "--exclude-resource-type=unit_test", "--no-write-json"]
        project.make_fail(set(self.broken))
        variables = self.variables | run_dates.as_variables(days)
        with (
            failures.without_blockers(self.site),
            dbt_internals.batches_of(batched, *span),
            dbt_internals.past_failing_tests(),
        ):
            outcome = self.builder([*common, run_dates.as_flag(days), *flags], variables, project.for_dbt())
        results = [self.broken.get(each.node_id, each) for each in dbt_internals.results(outcome)]
        note(results)
        self._plan(project, days, {each.node_id for each in results if each.has_succeeded})
        if error := not outcome.success and failures.of_whole_call(outcome.exception, results):
            raise self._failed(error)
        self.broken.update({each.node_id: each for each in results if each.has_failed and not each.is_test})
        return results

    def stale_sources(self, project: Project, days: Days) -> list[str]:
        """What `dbt source freshness` has to say. As in `dbt build`, it stops nothing."""
        if not project.has_freshness_rules():
            return []
        command = ["source", "freshness", "--no-write-json", run_dates.as_flag(days)]
        return dbt_internals.stale_sources(dbt.invoke(command, self.variables, manifest=project.without_hooks()))

    def _plan(self, project: Project, days: Days, built: set[str]) -> None:
        """Decide how to patch the models that have just been built whole from new SQL."""
        unplanned = plans.unplanned(self.db)
        for parsed in project.models:
            if parsed.model.name in unplanned and parsed.node_id in built:
                from daybook.transform.patching import planning  # sqlglot is slow to import, and seldom needed

                plans.save(self.db, parsed.model.name, planning.plan(self.db, self.site, project, parsed, days))

    def _failed(self, error: Blocked | NotYet) -> Exception:
        # If the warehouse is gone, the message says no more than that.
        with suppress(psycopg.OperationalError):
            error = type(error)(access.without_personal(self.db, self.site.tables, str(error)))
        if isinstance(error, Blocked):
            builds.fail(self.db, self.build_id, str(error))
        return error

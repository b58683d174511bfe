"""Builds, in an analyst's schema, the models that differ from production's, on production's other tables."""

import io
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from psycopg.sql import Identifier

from daybook.core.errors import DaybookError
from daybook.core.site import Site
from daybook.ledger.builds import FailedTest, Model
from daybook.ledger.deployed import Deployed
from daybook.ledger.model_rows import Item
from daybook.transform import dbt, dbt_internals, digests, parsing, quarantines, run_dates
from daybook.transform.checks_internals import Tests
from daybook.transform.dbt_internals import Result
from daybook.transform.manifest_internals import Project


@dataclass
class Tried(Model):
    """A model under its name in production, whose table is the analyst's."""

    built_as: tuple[str, str] = ("", "")

    @property
    def relation(self) -> Identifier:
        return Identifier(*self.built_as)


@dataclass(frozen=True)
class Trial:
    """All of the project's models, by name, and the names of those that were built."""

    models: dict[str, Model]
    built: set[str]
    results: list[Result]
    failed_tests: list[FailedTest]


def build_changes(site: Site, production: Deployed, quarantined: dict[str, list[Item]]) -> Trial:
    settings = site.settings
    variables = dbt.production_environment(site) | run_dates.as_variables(production.days)
    variables["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
    if failed := parsing.install_packages(settings, variables):
        dbt.result_of(failed)
    with TemporaryDirectory() as scratch:
        state = Path(scratch, "state")
        state.mkdir()
        (state / "manifest.json").write_bytes(production.manifest)

        def call(target: str, arguments: list[str], manifest: Any = None) -> Any:
            places = [f"--target-path={Path(scratch, target)}", f"--log-path={scratch}", f"--state={state}"]
            common = [f"--target={target}", run_dates.as_flag(production.days), "--no-write-json", dbt.SILENT]
            return dbt.run([*arguments, *places, *common], variables, manifest)

        # Only production's own form of the project says where each model is published.
        as_production = dbt.result_of(call("prod", ["parse"]))
        is_same_ground = digests.unseen_by_dbt(settings) == production.ground
        selection = "--select=state:modified+" if is_same_ground else "--select=fqn:*"
        with redirect_stdout(io.StringIO()):
            changed = dbt.result_of(call("prod", ["list", selection, f"--exclude={dbt.REPORTS}"], as_production))
        project = Project(as_production, settings)
        if not changed:
            return Trial({each.model.name: each.model for each in project.models}, set(), [], [])

        own = dbt.result_of(call("dev", ["parse"]))
        for parsed in project.models:
            if parsed.model.name in quarantined and parsed.node_id in own.nodes:
                node = own.nodes[parsed.node_id]
                node.raw_code = quarantines.filtered(node.raw_code, quarantined[parsed.model.name])
        building = ["build", "--defer", "--favor-state", f"--exclude={dbt.REPORTS}", "--select", *changed]
        with dbt_internals.past_failing_tests():
            outcome = call("dev", building, own)
    if outcome.exception:
        raise DaybookError(f"dbt could not build the changes: {outcome.exception}")
    return _trial(project, own, dbt_internals.results(outcome))


def _trial(project: Project, own: Any, results: list[Result]) -> Trial:
    succeeded = {result.node_id for result in results if result.has_succeeded}
    models = {each.model.name: each.model for each in project.models}
    built = {each.model.name: own.nodes[each.node_id] for each in project.models if each.node_id in succeeded}
    for name, node in built.items():
        models[name] = Tried(**vars(models[name]), built_as=(node.schema, node.alias))
    failed_tests = [
        replace(Tests(project).failed(result.node_id, result.message), sql=own.nodes[result.node_id].compiled_code)
        for result in results
        if result.found_rows
    ]
    return Trial(models, set(built), results, failed_tests)

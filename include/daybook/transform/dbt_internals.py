"""Reads the outcome of a call of dbt. That leans on dbt's own objects, which dbt does not promise to keep.

Read this file when raising its version.
`dbtRunner` is public, but its results and its manifest are not. They are read here because the JSON artifacts hold
the same and would have to be written and parsed on every run. The functions that change or prepare dbt have
no public counterpart at all.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

FAILED = ("error", "fail", "runtime error", "partial success")


@dataclass(frozen=True)
class Result:
    """How one model, seed or test ended."""

    node_id: str
    name: str
    is_test: bool
    has_succeeded: bool
    has_failed: bool
    # For a test: it failed by what it found, and not by an error.
    found_rows: bool
    is_skipped: bool
    has_warned: bool
    message: str
    seconds: float

    @property
    def has_passed(self) -> bool:
        return not (self.has_failed or self.is_skipped or self.has_warned)


@dataclass(frozen=True)
class Node:
    """A model, seed, test or source of the project."""

    name: str
    # The files that define it and describe it, from the dbt project's folder.
    file: str
    described_in: str | None
    parents: list[str]
    # Where dbt builds it. `table` is None if nothing is built.
    schema: str
    table: str | None


def results(outcome: Any) -> list[Result]:
    return [
        Result(
            node_id=each.node.unique_id,
            name=each.node.name,
            is_test=each.node.resource_type == "test",
            has_succeeded=each.status == "success",
            has_failed=each.status in FAILED,
            found_rows=each.status == "fail" and each.node.resource_type == "test",
            is_skipped=each.status == "skipped",
            has_warned=each.status == "warn",
            message=each.message or "",
            seconds=each.execution_time,
        )
        for each in outcome.result or []
    ]


def stale_sources(outcome: Any) -> list[str]:
    """From the outcome of `dbt source freshness`, a sentence for each source that did not pass."""
    sentences = [f"dbt could not check the sources' freshness: {outcome.exception}"] if outcome.exception else []
    for each in outcome.result or []:
        name = f"{each.node.source_name}.{each.node.name}"
        if each.status == "runtime error":
            sentences.append(f"dbt could not check the freshness of {name}: {each.message}")
        elif each.status != "pass":
            sentences.append(f"The source {name} is stale: its latest row is {each.age / 3600:,.0f} hours old.")
    return sentences


@contextmanager
def batches_of(node_ids: set[str], start: datetime, end: datetime) -> Iterator[None]:
    """Have these microbatch models take this time, with their lookback. dbt's own flags would apply to every model."""
    from dbt.task.run import MicrobatchModelRunner

    original = MicrobatchModelRunner.get_microbatch_builder

    def get_microbatch_builder(runner: Any, model: Any) -> Any:
        builder = original(runner, model)
        if model.unique_id in node_ids:
            builder.event_time_end = end
            if builder.is_incremental:
                config = model.config
                builder.event_time_start = builder.offset_timestamp(start, config.batch_size, -config.lookback)
        return builder

    MicrobatchModelRunner.get_microbatch_builder = get_microbatch_builder
    try:
        yield
    finally:
        MicrobatchModelRunner.get_microbatch_builder = original


@contextmanager
def past_failing_tests() -> Iterator[None]:
    """Have `dbt build` go on below a test that finds rows. People may have accepted those, and the gate comes later."""
    from dbt.task.build import BuildTask

    original = BuildTask.MARK_DEPENDENT_ERRORS_STATUSES
    BuildTask.MARK_DEPENDENT_ERRORS_STATUSES = [status for status in original if status != "fail"]
    try:
        yield
    finally:
        BuildTask.MARK_DEPENDENT_ERRORS_STATUSES = original


def spare_the_stack() -> None:
    """dbt would inspect its callers' whole stack, many times a call, for one word in a warning."""
    from dbt_common.behavior_flags import BehaviorFlagRendered

    BehaviorFlagRendered._default_source = staticmethod(lambda: "dbt")


def parsed_nodes(manifest: Any) -> dict[str, Node]:
    """Each node by its id."""
    nodes = {}
    for unique_id, node in (manifest.nodes | manifest.sources | manifest.exposures | manifest.unit_tests).items():
        patch_path = getattr(node, "patch_path", None)
        is_built = node.resource_type in ("model", "seed", "snapshot")
        nodes[unique_id] = Node(
            name=node.name,
            file=node.original_file_path,
            described_in=patch_path.partition("://")[2] if patch_path else None,
            parents=list(node.depends_on_nodes),
            schema=node.schema if is_built else "",
            table=node.alias if is_built else None,
        )
    return nodes


def warm_up(target: Path) -> None:
    """dbt generates its serialisers and compiles each macro on first use, which is half of a small build."""
    import dbt.adapters.postgres
    import dbt.cli.main
    import dbt.task.build  # noqa: F401
    from dbt.contracts import project
    from dbt.contracts.graph.manifest import Manifest
    from dbt.parser.manifest import extended_mashumuro_decoder
    from dbt_common.clients.jinja import template_cache

    for checked in (project.Project, project.ProjectFlags, project.ProfileConfig, project.Configuration):
        checked.json_schema()
    data = (target / "partial_parse.msgpack").read_bytes()
    manifest = Manifest.from_msgpack(data, decoder=extended_mashumuro_decoder)
    manifest.build_flat_graph()
    for macro in manifest.macros.values():
        template_cache.get_node_template(macro)

"""All that leans on dbt's own objects, which dbt does not promise to keep. Read this file when raising its version.

`dbtRunner` is public, but its results and its manifest are not. They are read here because the JSON artifacts hold
the same and would have to be written and parsed on every run. `warm_up` has no public counterpart at all.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from daybook.ledger.builds import Model

FAILED = ("error", "fail", "runtime error")


@dataclass(frozen=True)
class Result:
    """How one model, seed or test ended."""

    name: str
    is_test: bool
    has_failed: bool
    message: str
    seconds: float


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
            name=each.node.name,
            is_test=each.node.resource_type == "test",
            has_failed=each.status in FAILED,
            message=each.message or "",
            seconds=each.execution_time,
        )
        for each in outcome.result or []
    ]


def built_models(outcome: Any) -> list[Model]:
    nodes = [each.node for each in outcome.result or [] if each.node.resource_type == "model"]
    relations = {node.unique_id: f"{node.schema}.{node.alias}" for node in nodes}
    return [_model(node, relations) for node in nodes]


def _model(node: Any, relations: dict[str, str]) -> Model:
    models = [relations[each] for each in node.depends_on.nodes if each in relations]
    sources = [f"raw_{source}.{table}" for source, table in node.sources]
    return Model(
        schema=node.schema,
        table=node.alias,
        key=_key_columns(getattr(node.config, "unique_key", None) or []),
        is_mart=node.fqn[1] == "marts",
        day_column=node.config.meta.get("day_column"),
        parents=models + sources,
    )


def _key_columns(unique_key: str | list[str]) -> list[str]:
    """A `unique_key` is SQL, so its names are folded to lower case unless they are quoted."""
    columns = []
    for written in unique_key.split(",") if isinstance(unique_key, str) else unique_key:
        name = written.strip()
        columns.append(name[1:-1].replace('""', '"') if name.startswith('"') else name.lower())
    return columns


def parsed_nodes(outcome: Any) -> dict[str, Node]:
    """From the outcome of `dbt parse`, each node by its id."""
    manifest = outcome.result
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
    from dbt.contracts.graph.manifest import Manifest
    from dbt.parser.manifest import extended_mashumuro_decoder
    from dbt_common.clients.jinja import template_cache

    data = (target / "partial_parse.msgpack").read_bytes()
    manifest = Manifest.from_msgpack(data, decoder=extended_mashumuro_decoder)
    manifest.build_flat_graph()
    for macro in manifest.macros.values():
        template_cache.get_node_template(macro)

"""Reads dbt's parsed project, and sets on it what production needs, so that no model has to be edited.

dbt takes a manifest back through `dbtRunner`, but does not promise to keep its objects. Read this file when raising
dbt's version.
"""

from dataclasses import dataclass
from typing import Any

from daybook.core.errors import Blocked
from daybook.core.settings import Settings
from daybook.ledger.builds import Kind, Model, short_name
from daybook.transform import run_dates
from daybook.warehouse import schemas

BEFORE = "{{ check_lock() }}"
AFTER = "{{ record_build() }}"
# The schema that the project's template gives to marts. It is private: they are published in `analytics`.
MARTS = "marts"
SELECTED = "daybook_selected"


@dataclass(frozen=True)
class Parsed:
    """A model or snapshot that a run builds."""

    node_id: str
    name: str
    model: Model
    reads_days: bool
    # A checksum of its file.
    logic: str
    # The raw tables that it descends from.
    sources: list[str]
    has_unique_key: bool
    # The column by which a windowed model's rows are replaced.
    window: str | None
    # Its own `full_refresh`, which overrules that of the run.
    full_refresh: bool | None
    has_own_hooks: bool


@dataclass(frozen=True)
class FailedTest:
    """A dbt test on one model that has a key."""

    model: Model
    sql: str
    # For a generic test: its name, and the column and the rows that it is given.
    kind: str | None
    column: str | None
    where: str | None


class Project:
    """One parse, for one call of dbt, which writes on the nodes as it compiles them."""

    def __init__(self, manifest: Any, settings: Settings) -> None:
        from dbt.compilation import Linker

        self.manifest = manifest
        self.graph = Linker().get_graph(manifest)
        self.nodes = {
            node_id: node
            for node_id, node in manifest.nodes.items()
            if node.is_relational and not node.is_ephemeral_model and node.resource_type != "test"
            if "reports" not in node.tags
        }
        published = self._published(settings)
        self._keep_out_of({schemas.ANALYTICS, *published.values()})
        self.seeds = {_name(node) for node in self.nodes.values() if node.resource_type == "seed"}
        self.models = [
            self._parsed(node, published.get(node_id))
            for node_id, node in self.nodes.items()
            if node.resource_type != "seed" or node_id in published
        ]
        _require_distinct(self.models)
        for node in self.nodes.values():
            self._prepare(node)

    def ancestors(self, node_ids: set[str]) -> set[str]:
        return node_ids | set(self.graph.select_parents(node_ids))

    def descendants(self, node_ids: set[str]) -> set[str]:
        return node_ids | set(self.graph.select_children(node_ids))

    def select(self, node_ids: set[str]) -> list[str]:
        """Returns the flags that build these alone, without tests."""
        for node_id in node_ids & self.nodes.keys():
            self.nodes[node_id].tags.append(SELECTED)
        return [f"--select=tag:{SELECTED}", "--indirect-selection=empty"]

    def refresh(self, parsed: Parsed) -> None:
        self.nodes[parsed.node_id].config.full_refresh = True

    def leave_as_it_is(self, parsed: Parsed) -> None:
        """To exclude it would exclude its tests too."""
        self.nodes[parsed.node_id].config.materialized = "unchanged"

    def leave_empty(self, parsed: Parsed) -> None:
        self.nodes[parsed.node_id].config.post_hook.insert(0, _hook("delete from {{ this }}"))

    def compiled_sql(self, parsed: Parsed) -> str:
        """Empty until dbt has come to that model."""
        return self.manifest.nodes[parsed.node_id].compiled_code or ""

    def failed_test(self, node_id: str) -> FailedTest | None:
        test = self.manifest.nodes[node_id]
        tested = [test.attached_node] if getattr(test, "attached_node", None) else test.depends_on_nodes
        models = [each.model for each in self.models if each.node_id in tested and each.model.key]
        if not (models and test.compiled_code):
            return None
        kind = getattr(getattr(test, "test_metadata", None), "name", None)
        return FailedTest(models[0], test.compiled_code, kind, getattr(test, "column_name", None), test.config.where)

    def has_freshness_rules(self) -> bool:
        return any(source.has_freshness for source in self.manifest.sources.values())

    def published_by_file(self) -> dict[str, str | None]:
        return {
            self.nodes[each.node_id].original_file_path: (
                short_name(each.model.published_in, each.model.table) if each.model.is_mart else None
            )
            for each in self.models
        }

    def for_dbt(self) -> Any:
        self.manifest.build_flat_graph()
        return self.manifest

    def _published(self, settings: Settings) -> dict[str, str]:
        """The schema in which each published node is to appear."""
        from dbt.graph import NodeSelector, parse_difference
        from dbt_common.events.contextvars import task_contextvars

        with task_contextvars(project_root=str(settings.dbt_project)):
            selector = NodeSelector(self.graph, self.manifest, include_empty_nodes=True)
            chosen = selector.select_nodes(parse_difference(list(settings.publish), None), warn_on_no_nodes=False)[0]
        nodes = [self.nodes[node_id] for node_id in chosen & self.nodes.keys()]
        return {
            node.unique_id: schemas.ANALYTICS if node.config.schema in (None, MARTS) else node.schema for node in nodes
        }

    def _keep_out_of(self, published_schemas: set[str]) -> None:
        """Nothing may show in a published schema before the gate."""
        for node in self.manifest.nodes.values():
            if node.is_relational and node.schema in published_schemas and "reports" not in node.tags:
                node.schema = schemas.private(node.schema)
                node.relation_name = f'"{node.database}"."{node.schema}"."{node.alias}"'

    def _parsed(self, node: Any, published_in: str | None) -> Parsed:
        dated_macros = run_dates.dated_macros(self._macros_behind(node))
        ephemeral_code = [each.raw_code for each in self._inlined_in(node)]
        reads_days = run_dates.are_read_by([node.raw_code, *ephemeral_code, *_hooks(node)], dated_macros)
        is_guarded = not run_dates.are_read_by([*ephemeral_code, *_hooks(node)], dated_macros)
        kind = _kind(node, reads_days and is_guarded and run_dates.only_when_incremental(node.raw_code, dated_macros))
        unique_key = _key_columns(node.config.get("unique_key") or [])
        model = Model(
            schema=node.schema,
            table=node.alias,
            # To dbt, an incremental model's unique_key says which rows are replaced together. It need not be unique.
            key=unique_key if kind in ("plain", "patched") else [],
            is_mart=published_in is not None,
            day_column=node.config.meta.get("day_column"),
            parents=self._tables(node.depends_on_nodes),
            kind=kind,
            published_in=published_in or schemas.ANALYTICS,
            readers=_readers(node) if published_in else None,
        )
        return Parsed(
            node_id=node.unique_id,
            name=node.search_name,
            model=model,
            reads_days=reads_days,
            logic=node.checksum.checksum,
            sources=self._tables(self.ancestors({node.unique_id}) & self.manifest.sources.keys()),
            has_unique_key=bool(unique_key),
            window=_window(node, unique_key),
            full_refresh=node.config.full_refresh,
            has_own_hooks=bool(set(_hooks(node)) - {BEFORE, AFTER} or node.config.get("sql_header")),
        )

    def _tables(self, node_ids: Any) -> list[str]:
        sources = [self.manifest.sources[each] for each in node_ids if each in self.manifest.sources]
        nodes = [self.nodes[each] for each in node_ids if each in self.nodes and not each.startswith("seed.")]
        return [_name(node) for node in nodes] + [f"{source.schema}.{source.identifier}" for source in sources]

    def _inlined_in(self, node: Any) -> list[Any]:
        parents = [self.manifest.nodes.get(each) for each in node.depends_on_nodes]
        ephemeral = [parent for parent in parents if parent and parent.is_ephemeral_model]
        return ephemeral + [each for parent in ephemeral for each in self._inlined_in(parent)]

    def _macros_behind(self, node: Any) -> dict[str, str]:
        """The text of the project's and its packages' macros, by name, if this node calls any."""
        callers = [node, *self._inlined_in(node)]
        macros = self.manifest.macros.values() if any(each.depends_on.macros for each in callers) else []
        texts: dict[str, str] = {}
        for macro in macros:
            if macro.package_name not in ("dbt", "dbt_postgres"):
                # A dispatched macro is called by the end of its name.
                name = macro.name.rpartition("__")[2]
                texts[name] = texts.get(name, "") + macro.macro_sql
        return texts

    def _prepare(self, node: Any) -> None:
        """Unless it can be patched or is stateful, a node is built whole."""
        if BEFORE not in _hooks(node):
            node.config.pre_hook.insert(0, _hook(BEFORE))
        if AFTER not in _hooks(node) and node.resource_type != "seed":
            node.config.post_hook.append(_hook(AFTER))
        kind = next((each.model.kind for each in self.models if each.node_id == node.unique_id), "plain")
        if kind == "windowed" and node.config.incremental_strategy != "microbatch":
            node.config.materialized = "patched"
            node.config.unique_key = None
        elif kind != "patched":
            node.config.full_refresh = kind != "stateful"


def _kind(node: Any, is_dated_only_when_incremental: bool) -> Kind:
    if node.resource_type == "snapshot":
        return "stateful"
    if node.config.materialized == "patched":
        return "patched"
    if node.config.materialized != "incremental":
        return "plain"
    is_windowed = node.config.incremental_strategy == "microbatch" or is_dated_only_when_incremental
    return "windowed" if is_windowed and node.config.full_refresh is not False else "stateful"


def _window(node: Any, unique_key: list[str]) -> str | None:
    partition_by = node.config.get("partition_by")
    partition = partition_by.get("field") if isinstance(partition_by, dict) else partition_by
    named = _key_columns(partition or node.config.get("event_time") or []) or unique_key
    return node.config.meta.get("day_column") or next(iter(named), None)


def _readers(node: Any) -> list[str] | None:
    grants = {privilege.lstrip("+").lower(): roles for privilege, roles in node.config.grants.items()}
    if others := grants.keys() - {"select"}:
        raise Blocked(f"{node.name} grants `{min(others)}`, but a published table can only be read. Grant `select`.")
    if "select" not in grants:
        return None
    return _key_columns(grants["select"] or [])


def _require_distinct(models: list[Parsed]) -> None:
    names: dict[str, str] = {}
    for parsed in models:
        published = parsed.model.published_name
        if parsed.model.is_mart and names.setdefault(published, parsed.name) != parsed.name:
            raise Blocked(
                f"{names[published]} and {parsed.name} would both be published as {published}. Give one another alias."
            )


def _name(node: Any) -> str:
    return f"{node.schema}.{node.alias}"


def _hooks(node: Any) -> list[str]:
    return [hook.sql for hook in (*node.config.pre_hook, *node.config.post_hook)]


def _hook(text: str) -> Any:
    from dbt.artifacts.resources import Hook

    return Hook(sql=text)


def _key_columns(written: str | list[str]) -> list[str]:
    """These names are SQL, so they are folded to lower case unless they are quoted."""
    columns = []
    for each in written.split(",") if isinstance(written, str) else written:
        name = each.strip()
        columns.append(name[1:-1].replace('""', '"') if name.startswith('"') else name.lower())
    return columns

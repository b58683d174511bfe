"""Reads dbt's parsed project, and sets on it what production needs, so that no model has to be edited.

dbt takes a manifest back through `dbtRunner`, but does not promise to keep its objects. Read this file when raising
dbt's version.
"""

from datetime import date
from pathlib import Path
from typing import Any

from daybook.core.errors import Blocked
from daybook.core.settings import Settings
from daybook.ledger.builds import Kind
from daybook.ledger.model_rows import Item
from daybook.transform import guards, node_internals, quarantines, run_dates
from daybook.transform.node_internals import AFTER, BEFORE, Context, Parsed
from daybook.warehouse import schemas

# The schema that the project's template gives to marts. It is private: they are published in `analytics`.
MARTS = "marts"
SELECTED = "daybook_selected"
# The start of the ids of on-run-start and on-run-end.
HOOKS = "operation."
# The macros know a windowed model by this tag.
WINDOWED = "daybook_windowed"


class Project:
    """One parse, for one call of dbt, which writes on the nodes as it compiles them."""

    def __init__(self, manifest: Any, settings: Settings, copy_to: Path | None = None) -> None:
        """`copy_to` gets the manifest with each model's true schema, and none of the other changes."""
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
        if copy_to:
            manifest.write(str(copy_to))
        self.seed_ids = {node_id for node_id, node in self.nodes.items() if node.resource_type == "seed"}
        self.seeds = set(self._tables(self.seed_ids))
        self.models = self._parse_models(published)
        self.stateful = [parsed for parsed in self.models if parsed.model.kind == "stateful"]
        _require_distinct(self.models)
        kinds = {parsed.node_id: parsed.model.kind for parsed in self.models}
        for node_id, node in self.nodes.items():
            _prepare(node, kinds.get(node_id, "plain"))

    def ancestors(self, node_ids: set[str]) -> set[str]:
        return node_ids | set(self.graph.select_parents(node_ids))

    def descendants(self, node_ids: set[str]) -> set[str]:
        """Tests are among them."""
        return node_ids | set(self.graph.select_children(node_ids))

    def inputs_of(self, node_id: str) -> set[str]:
        """The raw tables that a model or a test descends from."""
        is_known = node_id in self.graph.nodes()
        return set(self._tables(self.ancestors({node_id}) & self.manifest.sources.keys())) if is_known else set()

    def table_of(self, node_id: str) -> str:
        """What has no table, such as an exposure, goes by its id."""
        if source := self.manifest.sources.get(node_id):
            return f"{source.schema}.{source.identifier}"
        return _name(self.manifest.nodes[node_id]) if node_id in self.manifest.nodes else node_id

    def sources_but(self, tables: set[str]) -> set[str]:
        return {node_id for node_id in self.manifest.sources if self.table_of(node_id) not in tables}

    def select(self, node_ids: set[str]) -> list[str]:
        """Returns the flags that build these alone, without any test that is not among them."""
        for node_id in node_ids & self.manifest.nodes.keys():
            self.manifest.nodes[node_id].tags.append(SELECTED)
        return [f"--select=tag:{SELECTED}", "--indirect-selection=empty"]

    def refresh(self, parsed: Parsed) -> None:
        self.nodes[parsed.node_id].config.full_refresh = True

    def leave_as_it_is(self, parsed: Parsed) -> None:
        """To exclude it would exclude its tests too."""
        self.nodes[parsed.node_id].config.materialized = "unchanged"

    def leave_empty(self, parsed: Parsed) -> None:
        self.nodes[parsed.node_id].config.post_hook.insert(0, _hook("delete from {{ this }}"))

    def make_fail(self, node_ids: set[str]) -> None:
        """So that dbt skips what descends from them."""
        for node_id in node_ids & self.nodes.keys():
            self.nodes[node_id].config.pre_hook.insert(0, _hook("select 1 / 0"))

    def keep_out(self, parsed: Parsed, quarantined: list[Item]) -> None:
        node = self.nodes[parsed.node_id]
        node.raw_code = quarantines.filtered(node.raw_code, quarantined)

    def fix_day(self, parsed: Parsed, day: date) -> None:
        """Give it another day than the call's, where it reads that itself."""
        node = self.nodes[parsed.node_id]
        node.raw_code = run_dates.CALL.sub(f"'{day}'", node.raw_code)

    def hide_from_analysts(self, parsed: Parsed, columns: list[str]) -> None:
        """If it has any of them. The macro `record_build` reads this."""
        self.nodes[parsed.node_id].config.meta = self.nodes[parsed.node_id].config.meta | {"daybook_personal": columns}

    def templates_of(self, node_id: str) -> list[str] | None:
        """All the Jinja that goes into a node's SQL. None if more than that SQL decides what becomes of it."""
        node = self.manifest.nodes[node_id]
        if node_id in {parsed.node_id for parsed in self.stateful} or not node_internals.is_only_its_sql(node):
            return None
        return [*node_internals.templates(node), *(each.raw_code for each in self._inlined_in(node))]

    def compiled_sql(self, node_id: str) -> str:
        """Empty until dbt has come to that node."""
        return self.manifest.nodes[node_id].compiled_code or ""

    def all_sql(self, node_id: str) -> str:
        """For a test, with the SQL in its config that counts and judges its rows."""
        node = self.manifest.nodes[node_id]
        if node.resource_type != "test":
            return self.compiled_sql(node_id)
        verdicts = ", ".join(f"{node.config.fail_calc} {each}" for each in (node.config.warn_if, node.config.error_if))
        return f"select {verdicts} from (\n{self.compiled_sql(node_id)}\n) as dbt_internal_test"

    def has_hooks(self) -> bool:
        return any(node_id.startswith(HOOKS) for node_id in self.manifest.nodes)

    def view_texts(self) -> dict[str, str]:
        """The compiled SQL of each view that dbt has come to, by the name that `ref` gives for it."""
        views = [node for node in self.nodes.values() if node.config.materialized == "view"]
        return {node.relation_name: node.compiled_code for node in views if node.compiled_code}

    def has_freshness_rules(self) -> bool:
        return any(source.has_freshness for source in self.manifest.sources.values())

    def published_by_file(self) -> dict[str, str | None]:
        return {
            self.nodes[each.node_id].original_file_path: each.model.short_name if each.model.is_mart else None
            for each in self.models
        }

    def for_dbt(self) -> Any:
        self.manifest.build_flat_graph()
        return self.manifest

    def without_hooks(self) -> Any:
        """For a call after the build, which has run on-run-start and on-run-end."""
        for node_id in [each for each in self.manifest.nodes if each.startswith(HOOKS)]:
            del self.manifest.nodes[node_id]
        self.manifest.build_parent_and_child_maps()
        return self.for_dbt()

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

    def _parse_models(self, published: dict[str, str]) -> list[Parsed]:
        """A seed counts only if it is published."""
        macros = self.macro_texts(but=("dbt", "dbt_postgres"))
        dated_macros = guards.Macros.of(macros)
        looking_macros = run_dates.matching_macros(node_internals.READS_ITSELF, macros)
        models: dict[str, Parsed] = {}
        # A node has more ancestors than any of its parents, so these come first.
        ancestors = {node_id: self.ancestors({node_id}) for node_id in self.nodes}
        for node_id in sorted(self.nodes, key=lambda node_id: len(ancestors[node_id])):
            node = self.nodes[node_id]
            dated = {models[each].model.kind for each in ancestors[node_id] & models.keys() if models[each].reads_days}
            inlined = self._inlined_in(node)
            parents = {parent for each in (node, *inlined) for parent in each.depends_on_nodes}
            context = Context(
                inlined=[each.raw_code for each in inlined],
                dated_macros=dated_macros,
                looking_macros=looking_macros,
                parents=sorted(self._tables(parents & (models.keys() | self.manifest.sources.keys()))),
                inputs=sorted(self._tables(ancestors[node_id] & self.manifest.sources.keys())),
                published_in=published.get(node_id),
                is_below_dated_plain=bool(dated & {"plain", "patched"}),
                is_below_dated_stateful="stateful" in dated,
            )
            if node.resource_type != "seed" or node_id in published:
                models[node_id] = node_internals.parse(node, context)
        return list(models.values())

    def _tables(self, node_ids: set[str]) -> list[str]:
        return list(map(self.table_of, node_ids))

    def _inlined_in(self, node: Any) -> list[Any]:
        parents = [self.manifest.nodes.get(each) for each in node.depends_on_nodes]
        ephemeral = [parent for parent in parents if parent and parent.is_ephemeral_model]
        return ephemeral + [each for parent in ephemeral for each in self._inlined_in(parent)]

    def macro_texts(self, but: tuple[str, ...] = ()) -> dict[str, str]:
        """By name, but for those of these packages."""
        texts: dict[str, str] = {}
        for macro in self.manifest.macros.values():
            if macro.package_name not in but:
                # A dispatched macro is called by the end of its name.
                name = macro.name.rpartition("__")[2]
                texts[name] = texts.get(name, "") + macro.macro_sql
        return texts


def _prepare(node: Any, kind: Kind) -> None:
    """Unless it can be patched or is stateful, a node is built whole."""
    if BEFORE not in node_internals.hooks(node):
        node.config.pre_hook.insert(0, _hook(BEFORE))
    if AFTER not in node_internals.hooks(node) and node.resource_type != "seed":
        node.config.post_hook.append(_hook(AFTER))
    if kind == "windowed" and not node_internals.is_microbatch(node):
        node.config.materialized = "patched"
        node.config.unique_key = None
        node.tags.append(WINDOWED)
    elif kind != "patched":
        node.config.full_refresh = kind != "stateful"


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


def _hook(text: str) -> Any:
    from dbt.artifacts.resources import Hook

    return Hook(sql=text)

"""Reads one node of dbt's manifest. dbt does not promise to keep its objects, so read this when raising its version."""

import re
from dataclasses import dataclass
from typing import Any

from daybook.core.errors import Blocked
from daybook.ledger.builds import Kind, Model
from daybook.transform import guards, run_dates
from daybook.warehouse import schemas

BEFORE = "{{ check_lock() }}"
AFTER = "{{ record_build() }}"
KNOWN_MATERIALIZATIONS = ("seed", "table", "view", "materialized_view", "incremental", "patched")
# A template that can look at the rows that its model already has.
READS_ITSELF = re.compile(r"\{[{%][^}]*\bthis\b")
REVOKE = re.compile(r"\brevoke\s+(select|all)\b", re.IGNORECASE)
# The names of columns that say when a row changed, and of those that are a time at all.
CHANGE_TIME = re.compile(r"updat|modif|chang|edited", re.IGNORECASE)
TIME = re.compile(r"updat|modif|chang|(^|_)(day|date|dt|time|ts|on|at)(_|$)", re.IGNORECASE)


@dataclass(frozen=True)
class Parsed:
    """A model or snapshot that a run builds."""

    node_id: str
    name: str
    model: Model
    is_snapshot: bool
    reads_days: bool
    # A checksum of its file.
    logic: str
    has_unique_key: bool
    reads_itself: bool
    # Whether `--full-refresh` applies to it.
    allows_refresh: bool
    has_own_hooks: bool

    @property
    def repeats_rows(self) -> bool:
        """It appends without looking, so the same day twice would give its rows twice."""
        return not (self.has_unique_key or self.reads_itself)


@dataclass(frozen=True)
class Context:
    """What the rest of the project says of a node."""

    # The text of the ephemeral models that are inlined in it.
    inlined: list[str]
    dated_macros: guards.Macros
    # The names of the macros that read the model that calls them.
    looking_macros: set[str]
    parents: list[str]
    inputs: list[str]
    published_in: str | None
    # Whether it descends from a table or view that is another on each day, or from a stateful model that reads the day.
    is_below_dated_plain: bool = False
    is_below_dated_stateful: bool = False


def parse(node: Any, context: Context) -> Parsed:
    kind = _kind(node, context)
    unique_key = _key_columns(node.config.get("unique_key") or [])
    templates = [node.raw_code, *context.inlined, *_own_hooks(node)]
    model = Model(
        schema=node.schema,
        table=node.alias,
        # To dbt, an incremental model's unique_key says which rows are replaced together. It need not be unique.
        key=unique_key if kind in ("plain", "patched") else [],
        is_mart=context.published_in is not None,
        day_column=node.config.meta.get("day_column"),
        parents=context.parents,
        inputs=context.inputs,
        kind=kind,
        window=_window(node, unique_key) if kind == "windowed" else None,
        published_in=context.published_in or schemas.ANALYTICS,
        readers=_readers(node) if context.published_in else None,
        group=node.config.group,
        row_key=unique_key or _key_columns(getattr(node, "primary_key", [])),
        can_be_filtered=node.resource_type == "model",
    )
    reads_days = is_microbatch(node) or run_dates.are_read_by(templates, context.dated_macros.dated)
    is_below_dated = context.is_below_dated_plain or context.is_below_dated_stateful
    is_snapshot = node.resource_type == "snapshot"
    replaces_rows = bool(unique_key) and node.config.get("incremental_strategy") != "append"
    return Parsed(
        node_id=node.unique_id,
        name=node.search_name,
        model=model,
        is_snapshot=is_snapshot,
        reads_days=reads_days or (kind == "stateful" and is_below_dated),
        logic=node.checksum.checksum,
        has_unique_key=replaces_rows,
        reads_itself=run_dates.match(READS_ITSELF, templates, context.looking_macros),
        allows_refresh=not is_snapshot and node.config.full_refresh is not False,
        has_own_hooks=_has_own_hooks(node),
    )


def hooks(node: Any) -> list[str]:
    return [hook.sql for hook in (*node.config.pre_hook, *node.config.post_hook)]


def _own_hooks(node: Any) -> list[str]:
    return [hook for hook in hooks(node) if hook not in (BEFORE, AFTER)]


def _has_own_hooks(node: Any) -> bool:
    return bool(_own_hooks(node) or node.config.get("sql_header"))


def is_only_its_sql(node: Any) -> bool:
    """Whether dbt does no more than keep the rows of its SQL or its file, or count them."""
    if node.resource_type == "test":
        return True
    return node.config.materialized in KNOWN_MATERIALIZATIONS and not (_has_own_hooks(node) or is_microbatch(node))


def templates(node: Any) -> list[str]:
    """dbt renders a generic test's arguments too, with or without braces."""
    arguments = getattr(getattr(node, "test_metadata", None), "kwargs", {})
    return [node.raw_code, *(f"{{{{ {str(value).replace('}}', '')} }}}}" for value in arguments.values())]


def is_microbatch(node: Any) -> bool:
    return bool(node.config.materialized == "incremental" and node.config.incremental_strategy == "microbatch")


def _kind(node: Any, context: Context) -> Kind:
    if node.resource_type == "snapshot":
        return "stateful"
    if node.config.materialized == "patched":
        return "patched"
    if node.config.materialized != "incremental" or node.config.full_refresh:
        return "plain"
    if node.config.full_refresh is False or context.is_below_dated_plain:
        return "stateful"
    if is_microbatch(node):
        return "windowed"
    is_dated_elsewhere = run_dates.are_read_by([*context.inlined, *hooks(node)], context.dated_macros.dated)
    is_guarded = guards.only_when_incremental(node.raw_code, context.dated_macros)
    return "windowed" if is_guarded and not (is_dated_elsewhere or _keeps_history(node)) else "stateful"


def _keeps_history(node: Any) -> bool:
    """Whether it may hold what a rebuild would not give. A model that names its day column says that it does not."""
    config = node.config
    if config.get("merge_exclude_columns") or config.get("merge_update_columns"):
        return True
    if _window(node, []):
        return False
    unique_key = _key_columns(config.get("unique_key") or [])
    if not unique_key or config.incremental_strategy == "append":
        return True
    sql, names = guards.guarded(node.raw_code)
    files_rows_by_their_change = CHANGE_TIME.search(sql) and any(map(TIME.search, unique_key))
    return bool(files_rows_by_their_change or "this" in names)


def _window(node: Any, unique_key: list[str]) -> str | None:
    partition_by = node.config.get("partition_by")
    partition = partition_by.get("field") if isinstance(partition_by, dict) else partition_by
    named = _key_columns(partition or node.config.get("event_time") or []) or unique_key
    return node.config.meta.get("day_column") or next(iter(named), None)


def _readers(node: Any) -> list[str] | None:
    grants = {privilege.lstrip("+").lower(): roles for privilege, roles in node.config.grants.items()}
    if others := grants.keys() - {"select"}:
        raise Blocked(f"{node.name} grants `{min(others)}`, but a published table can only be read. Grant `select`.")
    if any(REVOKE.search(hook) for hook in hooks(node)):
        raise Blocked(f"{node.name} revokes in a hook, which would not reach its published table. Give it `grants`.")
    if "select" not in grants:
        return None
    return _key_columns(grants["select"] or [])


def _key_columns(written: str | list[str]) -> list[str]:
    """These names are SQL, so they are folded to lower case unless they are quoted."""
    columns = []
    for each in written.split(",") if isinstance(written, str) else written:
        name = each.strip()
        columns.append(name[1:-1].replace('""', '"') if name.startswith('"') else name.lower())
    return columns

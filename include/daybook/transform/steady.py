"""A node is steady if the same rows in its parents always give the same result. In any doubt it is not."""

import re
from functools import cache
from pathlib import Path

import psycopg
from psycopg.sql import SQL

from daybook.core.postgres import Connection, sql_file
from daybook.core.site import Site
from daybook.transform import run_dates
from daybook.transform.manifest_internals import Project
from daybook.transform.patching import clocks, queries
from daybook.warehouse import schemas

# All of dbt's Jinja that can give something else while the project's files and the environment stay the same.
UNSTEADY_JINJA = re.compile(
    r"""
    \b(run_query|statement|load_relation|load_cached_relation|modules|random|run_started_at|invocation_id
        |invocation_args_dict|thread_id|selected_resources|dbt_metadata_envs|context|render|DAYBOOK_RUN_DATE)\b
    | \b(api\.Relation|incorporate|replace_path)\b
    | \badapter\b(?!\.(dispatch|quote|get_columns_in_relation)\b)
    | \b(env_)?var\b(?!\(\s*['"][\w:.-]+['"]\s*[,)])
    | ['"](run|end)_date['"]
    """,
    re.VERBOSE,
)
WORD = re.compile(r"\w+")
# These look at the warehouse, but only at the node itself and its parents.
STEADY_MACROS = {"source", "versions", "is_incremental", "get_columns_in_relation"}
# A test that is scoped to unpublished rows asks this. If it has passed, it passes on fewer rows too.
MODEL_STATE = "model_state"


class Judge:
    """Of nodes that dbt has just compiled."""

    def __init__(self, site: Site, db: Connection, project: Project) -> None:
        self.db = db
        self.project = project
        self.versions = {table.raw_name: f"{table.versions_schema}.{table.name}" for table in site.tables}
        self.unsteady_macros = _unsteady_macros(project.macro_texts())
        self.has_steady_yaml = _has_steady_yaml(site.settings.dbt_project)

    def is_steady(self, node_id: str) -> bool:
        templates = self.project.templates_of(node_id)
        if templates is None or not self.has_steady_yaml:
            return False
        if any(_is_unsteady(text, self.unsteady_macros) for text in templates):
            return False
        try:
            return node_id in self.project.seed_ids or self._has_steady_sql(node_id)
        except (*queries.NOT_FOLLOWED, psycopg.ProgrammingError, psycopg.NotSupportedError, psycopg.DataError):
            return False

    def _has_steady_sql(self, node_id: str) -> bool:
        text = self.project.all_sql(node_id)
        query = queries.parse(text)
        above = {self.project.table_of(each) for each in self.project.ancestors({node_id}) - {node_id}}
        above |= {self.versions[name] for name in above & self.versions.keys()}
        used = {f"{schema}.{table}" for schema, table in queries.tables(query)} | self._objects_in(text)
        outside = {name for name in used - above if not name.startswith(f"{schemas.CHANGES}.")}
        calls = set(clocks.unsteady_calls(self.db, text, query))
        return outside <= {f"daybook.{MODEL_STATE}"} and calls <= {MODEL_STATE}

    def _objects_in(self, select: str) -> set[str]:
        """Tables, functions, operators and types. Each can be changed without a word to dbt."""
        with self.db.transaction(force_rollback=True):
            cursor = self.db.execute(sql_file(__file__, "used_objects.sql", select=SQL(select)))
            cursor.nextset()
            return {name for (name,) in cursor}


def _is_unsteady(template: str, macros: set[str]) -> bool:
    is_plainly_so, words = _read(template)
    return is_plainly_so or not macros.isdisjoint(words)


@cache
def _read(template: str) -> tuple[bool, set[str]]:
    """Any word of its Jinja may name a macro, because one can be dispatched to or passed around."""
    jinja = " ".join(run_dates.TAG.findall(run_dates.COMMENT.sub("", template)))
    return bool(UNSTEADY_JINJA.search(jinja)), set(WORD.findall(jinja))


def _unsteady_macros(texts: dict[str, str]) -> set[str]:
    found: set[str] = set()
    while more := {name for name in texts.keys() - found - STEADY_MACROS if _is_unsteady(texts[name], found)}:
        found |= more
    return found


def _has_steady_yaml(folder: Path) -> bool:
    """A variable or a config that is set there may reach any node. A package's own trial project is never read."""
    return not any(
        _is_unsteady(text, set())
        for path, text in run_dates.templates_in(folder)
        if path.suffix != ".sql" and "integration_tests" not in path.relative_to(folder).parts
    )

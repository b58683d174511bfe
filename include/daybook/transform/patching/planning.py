"""Decides how one model is patched, from its compiled SQL and the catalog."""

from contextlib import suppress
from dataclasses import replace

from psycopg.sql import Identifier
from sqlglot import exp

from daybook.core.days import Days
from daybook.core.postgres import Connection, column_types
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.ledger import plans
from daybook.ledger.plans import Plan
from daybook.transform.manifest_internals import Project
from daybook.transform.node_internals import Parsed
from daybook.transform.patching import clocks, queries, script, stamps, windows
from daybook.transform.patching.marks import TOUCHED, Marked, add_mark, read_marks
from daybook.transform.patching.proof import Unproved, prove
from daybook.transform.patching.queries import NOT_FOLLOWED
from daybook.transform.patching.stamps import Stamps
from daybook.warehouse import schemas


def plan(db: Connection, site: Site, project: Project, parsed: Parsed, days: Days) -> Plan:
    try:
        if parsed.has_own_hooks:
            raise Unproved("has hooks of its own, which may change any row")
        if parsed.model.kind == "windowed":
            return _plan_by_day(db, site, project, parsed, days)
        return _plan(db, site, project, parsed, project.compiled_sql(parsed.node_id), {})
    except Unproved as reason:
        return Plan(why_whole=str(reason))
    except NOT_FOLLOWED:
        return Plan(why_whole="has SQL that Daybook cannot follow")


def _plan_by_day(db: Connection, site: Site, project: Project, parsed: Parsed, days: Days) -> Plan:
    """Patch it as if its day were its key, and it read one input through touched(). Or else compare all its days."""
    window = parsed.model.window or ""
    types = column_types(db, parsed.model.relation)
    if window not in types:
        raise Unproved("names no day column")
    keyed = replace(parsed, model=replace(parsed.model, key=[window]))
    whole, incremental = plans.compiled_forms(db, parsed.model.name)
    day_column = window if types[window] == "date" else None
    found = stamps.find(db, queries.parse(whole), queries.parse(incremental), days.first, day_column)
    found = {name: value for name, value in found.items() if name in types and name != window}
    fallback = script.compare_days(db, keyed.model, whole, found)

    for select, read in windows.possible_reads(db, project, whole, types[window], site.settings.timezone.key):
        with suppress(Unproved, *NOT_FOLLOWED):
            return replace(_plan(db, site, project, keyed, add_mark(select, read), found), fallback=fallback)
    reason = f"cannot be proved to compute each `{window}` from one input's rows for it alone"
    return Plan(fallback=fallback, why_whole=reason)


def _plan(db: Connection, site: Site, project: Project, parsed: Parsed, whole_select: str, stamped: Stamps) -> Plan:
    raw_tables = {
        f"{schema}.{table.name}": table for table in site.tables for schema in (table.raw_schema, table.versions_schema)
    }
    models = {each.model.name for each in project.models} - project.seeds
    marked = read_marks(whole_select)
    query = queries.parse(marked.select)
    tables = queries.tables(query)
    # A mark in a comment is no read.
    views = {name: read for name, read in marked.views.items() if (TOUCHED, name) in tables}
    marked = Marked(marked.select, views, marked.touches)
    width = _width(parsed, marked)

    touched = {read.name for read in views.values()}
    if unfollowable := touched - models - raw_tables.keys():
        raise Unproved(f"gives touched() {min(unfollowable)}, which is neither a model's table nor a raw table")
    if any(_is_erasable(read.key, raw_tables[read.name]) for read in views.values() if read.name in raw_tables):
        raise Unproved("gives touched() a personal column, whose old values an erasure takes away")
    logs = _logs_read(marked.touches, models)
    followed = touched | logs
    plain = {f"{schema}.{table}" for schema, table in tables if schema != TOUCHED} - project.seeds
    if marked.touches:
        # It vouches for how it reads whatever it follows.
        followed_raw = [raw_tables[name] for name in followed & raw_tables.keys()]
        plain = {name for name in plain - followed if raw_tables.get(name) not in followed_raw}
    else:
        _require_steady(db, stamps.blanked(marked.select, stamped) if stamped else marked.select)
        _prove(db, parsed, marked, query)
    if unwatched := plain - (models - {parsed.model.name}):
        raise Unproved(f"reads {min(unwatched).lstrip('.')} plainly")

    text = script.write(db, parsed.model, marked, width, raw_tables, stamped, logs)
    return Plan(
        script=text,
        whole_select=whole_select,
        stamps=sorted(stamped),
        followed=sorted(followed & models),
        fixed=sorted(plain),
    )


def _width(parsed: Parsed, marked: Marked) -> int:
    """How many of the first columns of the model's key are touched."""
    if not parsed.model.key:
        raise Unproved("has no unique_key")
    if not marked.views:
        raise Unproved("reads nothing through touched()")
    width, *others = {len(queries.expressions(read.key)) for read in marked.views.values()}
    if others or width > len(parsed.model.key):
        raise Unproved("gives touched() keys that do not match its unique_key")
    return width


def _require_steady(db: Connection, select: str) -> None:
    if calls := clocks.unsteady_calls(db, select, queries.parse(select)):
        raise Unproved(f"calls {calls[0]}, which can change by itself")


def _prove(db: Connection, parsed: Parsed, marked: Marked, query: exp.Expr) -> None:
    columns = {}
    for schema, table in queries.tables(query):
        if not schema:
            raise Unproved(f"reads {table} plainly")
        relation = marked.views[table].relation if schema == TOUCHED else Identifier(schema, table)
        columns[schema, table] = list(column_types(db, relation))
    prove(query, columns, {name: read.key for name, read in marked.views.items()}, parsed.model.key)


def _is_erasable(key: str, table: Table) -> bool:
    columns = {column.name for each in queries.expressions(key) for column in each.find_all(exp.Column)}
    return not table.has_personal_key and bool(columns & set(table.personal))


def _logs_read(touches: list[str], models: set[str]) -> set[str]:
    """The models whose change logs these queries read."""
    tables = {table for touch in touches for table in queries.tables(queries.parse(touch))}
    return {name for name in models if (schemas.CHANGES, schemas.table_for(name)) in tables}

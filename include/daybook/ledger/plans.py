"""How each model that reads through `touched()` is patched. dbt's macros read this, and a whole build clears it."""

from dataclasses import astuple, dataclass, field

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, scalars, sql
from daybook.ledger import nodes

# The last column of a change log.
TICK = "_daybook_tick"


@dataclass(frozen=True)
class Plan:
    """Either the script that patches a model, or why there is none."""

    script: str | None = None
    why_whole: str | None = None
    # For a windowed model, when that script cannot be used: one that computes all days, and replaces those that differ.
    fallback: str | None = None
    # With a script: the model's SQL with nothing filtered, for `daybook verify`.
    whole_select: str | None = None
    # The columns in which a rebuild would differ, because they say when a row was written.
    stamps: list[str] = field(default_factory=list)
    # The models whose change logs the script reads.
    followed: list[str] = field(default_factory=list)
    # The models that it reads without following their changes, and which so must not have changed since its last build.
    fixed: list[str] = field(default_factory=list)


def unplanned(db: Connection) -> set[str]:
    query = "select name from daybook.models where fingerprint <> '' and fixed is null"
    return set(scalars(db, query))


def patchable(db: Connection) -> set[str]:
    return set(scalars(db, "select name from daybook.models where coalesce(script, fallback) is not null"))


def by_model(db: Connection) -> dict[str, Plan]:
    query = """
        select name, script, why_whole, fallback, whole_select, stamps, followed, fixed
        from daybook.models where fixed is not null
    """
    return {name: Plan(*plan) for name, *plan in db.execute(query)}


def save(db: Connection, model: str, plan: Plan) -> None:
    query = """
        update daybook.models
        set (script, why_whole, fallback, whole_select, stamps, followed, fixed) = (%s, %s, %s, %s, %s, %s, %s)
        where name = %s
    """
    db.execute(query, [*astuple(plan), model])


def compiled_forms(db: Connection, model: str) -> tuple[str, str]:
    """A windowed model's SQL for a whole build, and for an incremental one."""
    [forms] = db.execute("select compiled_whole, compiled_incremental from daybook.models where name = %s", [model])
    return forms.compiled_whole, forms.compiled_incremental


def distrust(db: Connection, models: list[str]) -> None:
    """Have the next build make these whole."""
    db.execute("update daybook.models set fingerprint = '' where name = any(%s)", [models])
    nodes.forget(db)


def record_patch(model: str, change_log: Composable) -> Composable:
    """The statement with which a script notes that it has changed its model."""
    statement = "select daybook.record_patch({model}) where exists (select from {log} where {tick} = {now})"
    return sql(statement, model=model, log=change_log, tick=Identifier(TICK), now=setting("tick"))


def setting(name: str) -> Composable:
    """In a script: its own `tick`, or the `since_tick` and the `since_mark` at which its model was last built."""
    return sql("current_setting({name})::bigint", name=f"daybook.{name}")

"""Transform: one `dbt build` of the private candidate, over every load so far."""

import re
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from typing import Any

from psycopg.types.json import Jsonb
from psycopg.types.range import Range

from daybook import dbt, ledger, raw
from daybook.days import Days
from daybook.errors import Blocked, NotYet
from daybook.postgres import Connection, scalar
from daybook.site import Site

# Past this many new rows, and this share of all rows, rebuilding is faster than patching.
BULK_ROWS = 50_000
BULK_SHARE = 0.2
TRANSIENT = re.compile(
    r"connection|server closed|EOF detected|deadlock|canceling statement|database system|no space left|lost the lock",
    re.IGNORECASE,
)
BAD_KEY = re.compile(r"is duplicated|duplicate key|contains null values|not-null constraint")


@dataclass(frozen=True)
class Model:
    """What audit and publish need from dbt's manifest."""

    schema: str
    table: str
    key: list[str]
    is_mart: bool
    day_column: str | None
    parents: list[str]


def models_of(build: Any) -> dict[str, Model]:
    return {name: Model(**model) for name, model in build.models.items()}


def transform(
    site: Site,
    days: Days | None = None,
    *,
    full_refresh: bool = False,
    reuse: bool = False,
    builder: dbt.Builder = dbt.build_in_process,
    locked: Connection | None = None,
) -> str:
    """Returns each model's result as Markdown. With `reuse`, a build that already covers every load will do.

    `locked` is for a caller that holds the lock already.
    """
    with nullcontext(locked) if locked else ledger.locked(site, "transform") as db:
        last, mark = ledger.last_build(db), ledger.last_load(db)
        project, code = _project_digest(site, db), dbt.digest(site.settings, ["models/**/*", "tests/**/*"])
        is_same_project = bool(last and last.finished_at and last.project == project)
        if reuse and not full_refresh and is_same_project and (last.mark, last.code) == (mark, code):
            return f"built already, up to load {mark}"

        published = ledger.published_mark(db)
        build_id = scalar(
            db,
            "insert into daybook.builds (build_id, mark, project, code, days)"
            " select epoch, %s, %s, %s, %s from daybook.epoch returning build_id",
            [mark, project, code, days and Range(days.first, days.last, "[]")],
        )
        flags = ["--exclude=tag:reports", "--exclude-resource-type=unit_test"]
        if full_refresh or _is_bulk(db, published):
            flags.append("--full-refresh")
        elif is_same_project:
            flags.append("--exclude-resource-type=seed")
        environment = dbt.production_environment(site) | {
            "DAYBOOK_EPOCH": str(build_id),
            "DAYBOOK_PROJECT": project,
            "DAYBOOK_PUBLISHED_MARK": str(published),
            "DAYBOOK_RUN_DATE": str(days.first) if days else "",
            "DAYBOOK_END_DATE": str(days.last) if days else "",
        }
        outcome = builder(flags, environment)
        results = list(outcome.result or [])
        if not outcome.success:
            raise _failure(db, build_id, outcome.exception, results)
        _finish(db, build_id, [result.node for result in results if result.node.resource_type == "model"])
        return _as_markdown(results, days, mark)


def _project_digest(site: Site, db: Connection) -> str:
    """What any model may depend on without naming it. When this changes, every model is rebuilt."""
    shapes = [sorted(raw.ensure(db, table, table.columns).items()) for table in site.tables]
    for table in site.tables:
        raw.protect(db, table)
    files = ["dbt_project.yml", "package-lock.yml", "macros/**/*", "seeds/**/*"]
    return dbt.digest(site.settings, files, site.settings.timezone.key, shapes)


def _is_bulk(db: Connection, published: int) -> bool:
    query = "select sum(lake_rows) filter (where load_id > %s), sum(lake_rows) from daybook.batches"
    new, total = (rows or 0 for rows in db.execute(query, [published]).fetchall()[0])
    return bool(new >= max(BULK_ROWS, float(total) * BULK_SHARE))


def _failure(db: Connection, build_id: int, exception: BaseException | None, results: list[Any]) -> Exception:
    failed = [result for result in results if result.status in ("error", "fail", "runtime error")]
    causes = [str(exception)] if exception else []
    # Postgres quotes a rejected row whole, which may hold personal data.
    causes += [f"{each.node.name}: " + re.sub(r"\s*DETAIL:  Failing row.*", "", each.message or "") for each in failed]
    message = "dbt failed.\n" + "\n".join(causes)
    if not causes or TRANSIENT.search(message):
        return NotYet(message)
    if BAD_KEY.search(message):
        message += "\nA model's unique_key must be neither null nor repeated."
    message += "\nReaders still see the last publication. Mend the model or the data, and run again."
    db.execute("update daybook.builds set error = %s where build_id = %s", [message, build_id])
    return Blocked(message)


def _finish(db: Connection, build_id: int, nodes: list[Any]) -> None:
    relations = {node.unique_id: f"{node.schema}.{node.alias}" for node in nodes}
    models = {node.alias: asdict(_model(node, relations)) for node in nodes}
    with db.transaction():
        # A model that sat this build out will have missed its changes, so it starts afresh if it comes back.
        db.execute("delete from daybook.models where name <> all(%s)", [list(models)])
        db.execute(
            "update daybook.builds set finished_at = now(), models = %s where build_id = %s", [Jsonb(models), build_id]
        )


def _model(node: Any, relations: dict[str, str]) -> Model:
    key = getattr(node.config, "unique_key", None) or []
    written = [part.strip() for part in (key.split(",") if isinstance(key, str) else key)]
    columns = [part[1:-1].replace('""', '"') if part.startswith('"') else part.lower() for part in written]
    parents = [relations[each] for each in node.depends_on.nodes if each in relations]
    parents += [f"raw_{source}.{table}" for source, table in node.sources]
    return Model(node.schema, node.alias, columns, node.fqn[1] == "marts", node.config.meta.get("day_column"), parents)


def _as_markdown(results: list[Any], days: Days | None, mark: int) -> str:
    built = [result for result in results if result.node.resource_type != "test"]
    dates = f", run_date {days.first}" if days else ""
    return "\n".join(
        [
            f"{len(built)} models and {len(results) - len(built)} tests, up to load {mark}{dates}",
            "",
            "| Model | Result | Seconds |",
            "|---|---|--:|",
            *(f"| `{each.node.name}` | {each.message} | {each.execution_time:.2f} |" for each in built),
        ]
    )

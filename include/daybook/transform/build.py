"""One `dbt build` of the private models, over every load so far."""

import re

from daybook.core.days import Days
from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, loads, locks, publications
from daybook.transform import dbt, dbt_internals, digests
from daybook.transform.dbt_internals import Result
from daybook.warehouse import access

# Past this many new rows, and this share of all rows, rebuilding is faster than patching.
BULK_ROWS = 50_000
BULK_SHARE = 0.2
TRANSIENT = re.compile(
    r"connection|server closed|EOF detected|deadlock|canceling statement|database system|no space left|lost the lock",
    re.IGNORECASE,
)
BAD_KEY = re.compile(r"is duplicated|duplicate key|contains null values|not-null constraint")
# Postgres quotes a rejected row whole, which may hold personal data.
QUOTED_ROW = re.compile(r"\s*DETAIL:  Failing row.*")


def transform(
    site: Site,
    days: Days | None = None,
    *,
    full_refresh: bool = False,
    reuse: bool = False,
    builder: dbt.Builder = dbt.build_in_process,
) -> str:
    """Returns each model's result as Markdown. With `reuse`, a build that already covers every load will do."""
    with locks.locked(site, "transform") as db:
        return build(site, db, days, full_refresh=full_refresh, reuse=reuse, builder=builder)


def build(
    site: Site,
    db: Connection,
    days: Days | None = None,
    *,
    full_refresh: bool = False,
    reuse: bool = False,
    builder: dbt.Builder = dbt.build_in_process,
) -> str:
    """`transform`, for a caller whose connection holds the lock."""
    mark = loads.last_load(db)
    logic = digests.logic(site.settings, [access.prepare_raw(db, table) for table in site.tables])
    last = builds.last_build(db)
    if last and not last.is_finished:
        last = None
    if reuse and not full_refresh and last and last.mark == mark and last.logic == logic:
        return f"built already, up to load {mark}"

    published = publications.published_mark(db)
    flags = [f"--exclude={dbt.REPORTS}", "--exclude-resource-type=unit_test"]
    if full_refresh or _is_bulk(db, published):
        flags.append("--full-refresh")
    elif last and last.logic.project_digest == logic.project_digest:
        flags.append("--exclude-resource-type=seed")

    build_id = builds.start(db, mark, logic, days)
    # These go in the environment, because a new --vars value would make dbt parse the whole project again.
    variables = dbt.production_environment(site) | {
        "DAYBOOK_EPOCH": str(build_id),
        "DAYBOOK_PROJECT": logic.project_digest,
        "DAYBOOK_PUBLISHED_MARK": str(published),
        "DAYBOOK_RUN_DATE": str(days.first) if days else "",
        "DAYBOOK_END_DATE": str(days.last) if days else "",
    }
    outcome = builder(flags, variables)
    results = dbt_internals.results(outcome)
    if not outcome.success:
        raise _failure(db, build_id, outcome.exception, results)
    builds.finish(db, build_id, dbt_internals.built_models(outcome))
    return _as_markdown(results, days, mark)


def _is_bulk(db: Connection, published: int) -> bool:
    new = loads.rows_loaded(db, after=published)
    return new >= BULK_ROWS and new >= loads.rows_loaded(db) * BULK_SHARE


def _failure(db: Connection, build_id: int, exception: BaseException | None, results: list[Result]) -> Exception:
    causes = [str(exception)] if exception else []
    causes += [f"{each.name}: {QUOTED_ROW.sub('', each.message)}" for each in results if each.has_failed]
    message = "dbt failed.\n" + "\n".join(causes)
    if not causes or TRANSIENT.search(message):
        return NotYet(message)
    if BAD_KEY.search(message):
        message += "\nA model's unique_key must be neither null nor repeated."
    message += "\nReaders still see the last publication. Mend the model or the data, and run again."
    builds.fail(db, build_id, message)
    return Blocked(message)


def _as_markdown(results: list[Result], days: Days | None, mark: int) -> str:
    built = [result for result in results if not result.is_test]
    headline = f"{len(built)} models and {len(results) - len(built)} tests, up to load {mark}"
    if days:
        headline += f", run_date {days.first}"
    rows = [f"| `{each.name}` | {each.message} | {each.seconds:.2f} |" for each in built]
    return "\n".join([headline, "", "| Model | Result | Seconds |", "|---|---|--:|", *rows])

"""What a build says of itself."""

from daybook.core.days import Days
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, loads, plans
from daybook.transform.dbt_internals import Result
from daybook.transform.manifest_internals import Project


def warnings(site: Site, project: Project, results: list[Result]) -> list[str]:
    found = [f"dbt warns of {each.name}: {each.message}" for each in results if each.has_warned]
    if site.sources and not any(parsed.model.is_mart for parsed in project.models):
        found.append(
            f"No table is published, because no model matches {', '.join(site.settings.publish)}."
            " Put a model there, or set `publish` in daybook.yml."
        )
    return found


def unread_sources(site: Site, db: Connection, project: Project) -> list[str]:
    """To a mart over two sources, one that has never been run looks like one without rows."""
    read = set(loads.sources(db))
    marts = [parsed.model for parsed in project.models if parsed.model.is_mart and parsed.model.sources & read]
    return [
        f"{model.short_name} reads {source}, which is empty until its first `daybook run`."
        for model in marts
        for source in sorted((model.sources & site.sources.keys()) - read)
    ]


def as_markdown(
    db: Connection,
    project: Project,
    results: list[Result],
    left_out: set[str],
    days: Days | None,
    mark: int,
    first_tick: int,
) -> str:
    built = [result for result in results if not result.is_test]
    headline = f"{len(built)} models and {len(results) - len(built)} tests, up to load {mark}"
    if days:
        headline += f", run_date {days.first}"
    if failed := sum(each.has_failed for each in results):
        headline += f"; {failed} failed"
    kinds = {parsed.node_id: parsed.model.kind for parsed in project.models}
    if unreached := len(left_out & kinds.keys()):
        headline += f"; no change reached {unreached} more"
    rows = [
        f"| `{each.name}` | {_outcome(each)} | {each.seconds:.2f} | {kinds.get(each.node_id, '')} |" for each in built
    ]
    table = ["| Model | Result | Seconds | Kind |", "|---|---|--:|---|", *rows]
    return "\n".join([headline, "", *table, "", *_why_whole(db, project, first_tick)])


def _outcome(result: Result) -> str:
    """An error's own text may quote a personal value."""
    if result.has_failed:
        return "failed"
    return "skipped" if result.is_skipped else result.message


def _why_whole(db: Connection, project: Project, first_tick: int) -> list[str]:
    """For each model that asks to be incremental and was not."""
    known = plans.by_model(db)
    states = builds.states_since(db, first_tick)
    lines = []
    for parsed in project.models:
        plan = known.get(parsed.model.name)
        changed = [name for name in plan.fixed if name in states] if plan else []
        rebuilt = [name for name in plan.followed if states.get(name) == "rebuilt"] if plan else []
        if parsed.model.kind == "windowed" and not plan:
            reason = "is a microbatch model, and any batch may have changed"
        elif plan and plan.why_whole:
            reason = plan.why_whole
        elif changed:
            reason = f"reads {changed[0]} plainly, which has changed"
        elif rebuilt:
            reason = f"reads {rebuilt[0]}, which has been built whole"
        else:
            continue
        how = "is computed whole to find the days that differ" if plan and plan.fallback else "is built whole"
        lines.append(f"- `{parsed.name}` {how}, because it {reason}.")
    return lines

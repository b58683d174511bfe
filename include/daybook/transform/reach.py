"""A build visits only the models, seeds and tests that a change can reach. The others would come out as they are."""

from dataclasses import dataclass

from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.ledger import builds, decisions, loads, nodes
from daybook.ledger.builds import Build
from daybook.ledger.nodes import Visit
from daybook.transform.dbt_internals import Result
from daybook.transform.manifest_internals import Project
from daybook.warehouse import schemas

KINDS = ("model.", "seed.", "snapshot.", "test.")


@dataclass(frozen=True)
class Reach:
    """Nodes go by dbt's ids."""

    # Of the last build, if it had this project.
    visits: dict[str, Visit]
    left_out: set[str]

    @property
    def is_nothing(self) -> bool:
        return bool(self.left_out) and self.left_out == self.visits.keys()

    def flags(self, project: Project) -> list[str]:
        return project.select(self.visits.keys() - self.left_out) if self.left_out else []


def find(site: Site, db: Connection, project: Project, last: Build | None, first_tick: int) -> Reach:
    """`last` is the build before this one, if it had the same project. This one began after `first_tick`."""
    visits = nodes.visits(db)
    if not last or not visits:
        return Reach({}, set())
    changed = {each.node_id for each in visits.values() if not (each.has_passed and each.is_steady)}
    changed |= project.sources_but(_unchanged_raw_tables(site, db, last))
    changed |= _lost_or_built(db, project, first_tick)
    if decisions.were_made_since(db, last.mark):
        changed |= visits.keys() - project.seed_ids
    found = Reach(visits, visits.keys() - project.descendants(changed))
    # dbt would not run the project's hooks for a build of nothing.
    return Reach(visits, set()) if found.is_nothing and project.has_hooks() else found


def note(site: Site, db: Connection, project: Project, reach: Reach, results: list[Result]) -> None:
    """For the next build to go by."""
    visited = [each for each in results if each.node_id.startswith(KINDS)]
    verdicts = {node_id: visit.is_steady for node_id, visit in reach.visits.items()}
    if new := [each.node_id for each in visited if each.has_passed and verdicts.get(each.node_id) is None]:
        from daybook.transform.steady import Judge  # sqlglot is slow to import, and seldom needed

        judge = Judge(site, db, project)
        verdicts |= {node_id: judge.is_steady(node_id) for node_id in new}
    if not reach.visits:
        nodes.forget(db)
    nodes.save(db, (Visit(each.node_id, each.has_passed, verdicts.get(each.node_id)) for each in visited))


def _unchanged_raw_tables(site: Site, db: Connection, last: Build) -> set[str]:
    batches = loads.batches_between(db, last.mark, loads.last_load(db))
    changed = {(batch.source, batch.table_name) for batch in batches if batch.lake_rows}
    return {table.raw_name for table in site.tables if (table.source, table.name) not in changed}


def _lost_or_built(db: Connection, project: Project, first_tick: int) -> set[str]:
    """Someone may have dropped a table. And for a stateful model, this build may have called dbt already."""
    present = schemas.relation_names(db) - builds.states_since(db, first_tick).keys()
    return {node_id for node_id in project.nodes if project.table_of(node_id) not in present}

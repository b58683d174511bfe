"""Runs the models whose rows raw cannot give back: snapshots, and incremental models that accumulate."""

from dataclasses import dataclass, field
from datetime import date

from daybook.core.days import Days
from daybook.core.postgres import Connection
from daybook.ledger import stateful
from daybook.ledger.stateful import Stateful
from daybook.transform.calls import Caller
from daybook.transform.manifest_internals import Parsed, Project
from daybook.warehouse import kept, schemas


@dataclass
class StatefulRun:
    """What one build does with them."""

    caller: Caller
    # The days to add. A reconciliation has none.
    days: list[date]
    # The models that were asked to start afresh, by name. With `full_refresh`, all that allow it do.
    rebuild: list[str]
    full_refresh: bool
    # A restore has put the tables back as they were published.
    is_restore: bool
    has_run: set[str] = field(default_factory=set)

    def start(self, project: Project, rewind: bool) -> None:
        """With `rewind`, first take back what was written since the last publication."""
        db = self.caller.db
        with db.transaction():
            for parsed in _stateful(project):
                model = parsed.model
                stateful.add(db, Stateful(model.schema, model.table, parsed.sources, parsed.logic))
                if not kept.has_copy(db, model.name):
                    kept.copy(db, model.name, model.relation)
                elif rewind:
                    kept.put_back(db, model.name, model.schema, model.table)

    def run_day_by_day(self, project: Project, run_days: Days) -> None:
        """A model that reads the date runs once for each day. For a run of one day, the build's own call does that."""
        dated = {parsed.node_id for parsed in _stateful(project) if parsed.reads_days}
        if not dated or self.days == [run_days.first] == [run_days.last]:
            return
        needed = project.ancestors(dated)
        varying = project.descendants({parsed.node_id for parsed in project.models if parsed.reads_days})
        for day in self.days:
            of_day = self.caller.parse(Days(day, day))
            models = [parsed for parsed in _stateful(of_day) if parsed.node_id in needed]
            for parsed in models:
                self._prepare(of_day, parsed)
            self.caller.build(of_day, Days(day, day), of_day.select(needed))
            self.has_run |= {parsed.node_id for parsed in models}
            needed &= varying

    def prepare_last_call(self, project: Project) -> None:
        for parsed in _stateful(project):
            exists = schemas.exists(self.caller.db, parsed.model.relation)
            # Run again, a model with no unique_key would add its rows again.
            needs_a_day = parsed.reads_days or not parsed.has_unique_key
            is_idle = self.is_restore or (needs_a_day and not self.days)
            if exists and (is_idle or parsed.node_id in self.has_run):
                project.leave_as_it_is(parsed)
                continue
            self._prepare(project, parsed)
            if parsed.reads_days and not self.days:
                project.leave_empty(parsed)

    def _prepare(self, project: Project, parsed: Parsed) -> None:
        db = self.caller.db
        is_asked = self.full_refresh if parsed.full_refresh is None else parsed.full_refresh
        is_asked = (is_asked or parsed.name in self.rebuild) and parsed.node_id not in self.has_run
        # `where at > (select max(at) from {{ this }})` would never add a row to an empty table.
        if is_asked or not schemas.has_rows(db, parsed.model.relation):
            project.refresh(parsed)
            stateful.set_logic(db, parsed.model, parsed.logic)


def outdated(db: Connection, project: Project) -> list[Parsed]:
    """The incremental models whose older rows were written by other SQL."""
    logic = {each.name: each.logic for each in stateful.known(db)}
    incremental = [parsed for parsed in _stateful(project) if parsed.node_id.startswith("model.")]
    return [parsed for parsed in incremental if logic[parsed.model.name] != parsed.logic]


def _stateful(project: Project) -> list[Parsed]:
    return [parsed for parsed in project.models if parsed.model.kind == "stateful"]

"""Runs the models whose rows raw cannot give back: snapshots, and incremental models that accumulate."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date

from daybook.core.days import Days, ranges
from daybook.ledger import stateful
from daybook.ledger.coverage import coverage
from daybook.ledger.stateful import Stateful
from daybook.transform import failures
from daybook.transform.calls import Caller
from daybook.transform.dbt_internals import Result
from daybook.transform.manifest_internals import Project
from daybook.transform.node_internals import Parsed
from daybook.warehouse import kept, schemas


@dataclass
class StatefulRun:
    """What one build does with them."""

    caller: Caller
    # The days that each source has to add. A reconciliation has none.
    days: dict[str, set[date]]
    # A restore has put the tables back as they were published.
    is_restore: bool
    # The rest is by the models' ids.
    tables: dict[str, Stateful] = field(default_factory=dict)
    due: dict[str, set[date]] = field(default_factory=dict)
    has_run: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def start(self, project: Project, afresh: Collection[Parsed]) -> None:
        """Take back what may be wrong, and work out which days each model is to get."""
        db = self.caller.db
        known = {table.name: table for table in stateful.known(db)}
        with failures.without_blockers(self.caller.site), db.transaction():
            for parsed in project.stateful:
                model = parsed.model
                table = known.pop(model.name, None) or self._adopt(parsed)
                # Its older rows still descend from what it read before.
                table.inputs = sorted({*table.inputs, *parsed.model.inputs})
                if parsed in afresh:
                    table.days, table.asked, table.added = [], [], []
                    table.is_afresh = table.is_suspect = True
                self._take_back(table)
                self.tables[parsed.node_id] = table
                self.due[parsed.node_id] = set() if self.is_restore else self._ask(parsed, table)
                stateful.save(db, table)
            for parsed in project.models:
                # It is now of another kind. Until that is published, it can still come back with its rows.
                if parsed.model.name in known:
                    stateful.save(db, replace(known[parsed.model.name], is_suspect=True))

    def _adopt(self, parsed: Parsed) -> Stateful:
        table = Stateful(parsed.model.schema, parsed.model.table, parsed.model.inputs, parsed.logic)
        kept.copy(self.caller.db, table)
        return table

    def _take_back(self, table: Stateful) -> None:
        if not table.is_suspect:
            return
        if table.added:
            self.notes.append(
                f"{table.table} had got {', '.join(map(str, ranges(table.added)))} in runs that were stopped."
                " That is taken back, and added again from the rows as they are now."
            )
        if table.is_afresh:
            schemas.drop_relation(self.caller.db, table.schema, table.table, cascade=True)
        else:
            kept.put_back(self.caller.db, table)
        table.added = []
        table.is_suspect = False

    def _ask(self, parsed: Parsed, table: Stateful) -> set[date]:
        """Returns the days to add now. Another source's run has none for it."""
        sources = self._sources(parsed)
        new = {day for source in sources or self.days for day in self.days.get(source, ())}
        if parsed.repeats_rows:
            new -= {*table.days, *table.added}
        table.asked = sorted({*table.asked, *new})
        due = new | (set(table.asked) - set(table.added))
        # It gets a day only once, so that has to wait until all of its sources have the day.
        for source in sources if parsed.repeats_rows and len(sources) > 1 else ():
            due &= coverage(self.caller.db, source).loaded
        return due

    def _sources(self, parsed: Parsed) -> set[str]:
        tables = self.caller.site.tables
        return {table.source for table in tables if table.raw_name in parsed.model.inputs}

    def _late_days(self, parsed: Parsed, earlier_mark: int) -> list[Days]:
        late = []
        for source in self._sources(parsed):
            days = coverage(self.caller.db, source, earlier_mark)
            late += [day for day in days.loaded - days.published if day < max(days.published, default=day)]
        return ranges(late)

    def run_day_by_day(self, project: Project, run_days: Days) -> None:
        """A model that reads the date runs once for each day. For a run of one day, the build's own call does that."""
        dated = {parsed.node_id for parsed in project.stateful if parsed.reads_days and self.due[parsed.node_id]}
        days = sorted({day for node_id in dated for day in self.due[node_id]})
        if days == list(run_days) and len(days) == 1:
            return
        needed = project.ancestors(dated)
        varying = project.descendants({parsed.node_id for parsed in project.models if parsed.reads_days})
        for day in days:
            of_day = self.caller.parse(Days(day, day))
            self.call(of_day, Days(day, day), of_day.select(needed), among=needed)
            needed &= varying

    def fed_by(self, project: Project) -> set[str]:
        """The models that those with a day still to add descend from."""
        return project.ancestors({node_id for node_id, days in self.due.items() if days})

    def call(self, project: Project, days: Days, flags: list[str], among: set[str] | None = None) -> list[Result]:
        """Call dbt, and note what that gave each model."""
        models = [parsed for parsed in project.stateful if among is None or parsed.node_id in among]
        given = {parsed.node_id: self._arrange(project, parsed, days) for parsed in models}
        return self.caller.build(project, days, flags, lambda results: self._note(project, given, results))

    def _arrange(self, project: Project, parsed: Parsed, days: Days) -> set[date]:
        """Returns the days that this call adds to the model."""
        db = self.caller.db
        table = self.tables[parsed.node_id]
        due = self.due[parsed.node_id]
        given = due & {days.first} if parsed.reads_days else due
        # With a unique_key and no date, a model can be run at any time.
        is_ready = parsed.has_unique_key and not (parsed.reads_days or self.is_restore)
        is_due = bool(given) or (is_ready and parsed.node_id not in self.has_run)
        if not is_due and schemas.exists(db, table.relation):
            project.leave_as_it_is(parsed)
            return set()
        if not is_due and (parsed.reads_days or parsed.repeats_rows):
            project.leave_empty(parsed)
        # `where at > (select max(at) from {{ this }})` would never add a row to an empty table.
        if not schemas.has_rows(db, table.relation):
            project.refresh(parsed)
            table.logic = parsed.logic
        table.is_suspect = True  # until dbt has come back
        stateful.save(db, table)
        return given

    def _note(self, project: Project, given: dict[str, set[date]], results: list[Result]) -> None:
        built = {each.node_id for each in results if each.has_succeeded}
        failed = [each for each in results if each.has_failed]
        for parsed in project.stateful:
            node_id = parsed.node_id
            table = self.tables[node_id]
            if node_id in built:
                table.added = sorted({*table.added, *given[node_id]})
                self.due[node_id] = self.due[node_id] - given[node_id]
                self.has_run.add(node_id)
            table.is_suspect = not results or any(_concerns(project, each, parsed) for each in failed)
            stateful.save(self.caller.db, table)

    def warnings(self, project: Project, earlier_mark: int) -> list[str]:
        """`earlier_mark` is that of the build before this one."""
        found = list(self.notes)
        for parsed in project.stateful:
            table = self.tables[parsed.node_id]
            if table.logic != parsed.logic and not parsed.is_snapshot:
                found.append(
                    f"The SQL of {parsed.name} has changed, and its older rows keep the old logic."
                    f" To replace them all with what the model gives now:  daybook run DAY --rebuild {parsed.name}"
                )
            if parsed.reads_itself and not table.is_afresh and (late := self._late_days(parsed, earlier_mark)):
                found.append(
                    f"{parsed.name} already had later days when {late[0]} arrived. If it takes only rows newer than"
                    f" its own, it lacks those. To start it afresh:  daybook run DAY --rebuild {parsed.name}"
                )
            if waiting := ranges(set(table.asked) - set(table.added)):
                sources = " and ".join(sorted(self._sources(parsed)))
                found.append(f"{parsed.name} gets {', '.join(map(str, waiting))} once {sources} have each been run.")
        return found


def _concerns(project: Project, failure: Result, parsed: Parsed) -> bool:
    """Whether that failure may come from rows which the model has taken in."""
    is_below = failure.node_id in project.descendants({parsed.node_id})
    inputs = project.inputs_of(failure.node_id)
    if parsed.is_snapshot:
        # Its next version corrects a wrong one, and a version that is taken back is lost. So a doubt is not enough.
        return (is_below or (failure.is_test and bool(inputs))) and inputs <= set(parsed.model.inputs)
    return is_below or (failure.is_test and not inputs.isdisjoint(parsed.model.inputs))

"""Compares each patched model with what its whole SQL gives now. This is the net under every proof and `touch()`."""

from dataclasses import dataclass

from psycopg.sql import SQL, Identifier

from daybook.core.contracts import VERIFY, required_contract
from daybook.core.errors import NotYet, Refused
from daybook.core.postgres import Connection, column_types, definitions, names, sql
from daybook.core.site import Site
from daybook.ledger import builds, loads, locks, plans
from daybook.ledger.builds import Build, Model
from daybook.ledger.plans import Plan
from daybook.operations.alerts import raising
from daybook.operations.alerts.raising import Alert
from daybook.warehouse import differences

REBUILT = Identifier("pg_temp", "rebuilt")


@dataclass(frozen=True)
class Comparison:
    """How many rows of a model a rebuild would not have, and how many it would add."""

    table: str
    wrong: int
    missing: int

    @property
    def differs(self) -> bool:
        return bool(self.wrong or self.missing)

    def __str__(self) -> str:
        return f"{self.table}: {self.wrong:,} rows are wrong, and {self.missing:,} are missing."


def verify(site: Site, tables: list[str]) -> list[Comparison]:
    """With no tables named, all that can be patched. One that differs raises an alert, and the next build mends it."""
    with locks.locked(site, "verify") as db:
        build = builds.last_build(db)
        if not (build and build.is_finished and build.mark == loads.last_load(db)):
            raise NotYet("The models are behind raw, so they cannot be compared. Run any day, and verify again.")
        if unknown := set(tables) - {model.table for model in build.models.values()}:
            raise Refused(f"There is no model {min(unknown)}. Give the name of its table.")
        compared = {
            name: _compare(db, build.models[name], plan)
            for name, plan in sorted(plans.by_model(db).items())
            if plan.whole_select and name not in build.unbuilt and (not tables or build.models[name].table in tables)
        }
        for name, comparison in compared.items():
            if comparison.differs:
                plans.distrust(db, [name])
                _alert(site, db, build, comparison)
        return list(compared.values())


def summary(compared: list[Comparison]) -> str:
    differing = [each for each in compared if each.differs]
    headline = f"{len(compared) - len(differing)} of {len(compared)} patched models equal a rebuild."
    return "\n".join([headline, *map(str, differing)])


def _compare(db: Connection, model: Model, plan: Plan) -> Comparison:
    types = {name: type_ for name, type_ in column_types(db, model.relation).items() if name not in plan.stamps}
    rebuild = sql(
        "create temp table {rebuilt} ({types}) on commit drop;"
        " insert into {rebuilt} select {columns} from ({select}\n) as whole",
        rebuilt=REBUILT,
        types=definitions(types),
        columns=names(types),
        select=SQL(plan.whole_select or ""),
    )
    with db.transaction():
        db.execute(rebuild)
        differences.find(db, REBUILT, model.relation)
        missing, wrong = differences.count(db)
    return Comparison(model.table, wrong, missing)


def _alert(site: Site, db: Connection, build: Build, comparison: Comparison) -> None:
    alert = Alert(
        key=f"verify {comparison.table} in build {build.build_id}",
        contract=required_contract(site, VERIFY),
        title=f"{comparison.table} differed from a rebuild",
        body=f"{comparison}\nIt is now rebuilt, and published through the gate. If it calls touch(), mend that.",
        runbook="a-model-differed-from-a-rebuild",
    )
    raising.notify_once(db, site.settings, "checks", alert)

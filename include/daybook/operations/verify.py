"""Compares each patched model with what its whole SQL gives now. This is the net under every proof and `touch()`."""

from dataclasses import dataclass

from psycopg.sql import SQL, Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import Connection, column_types, names, sql
from daybook.core.site import Site
from daybook.ledger import builds, loads, locks, plans
from daybook.ledger.builds import Model
from daybook.warehouse import differences

REBUILT = Identifier("pg_temp", "rebuilt")


@dataclass(frozen=True)
class Comparison:
    """How many rows of a model a rebuild would not have, and how many it would add."""

    table: str
    wrong: int
    missing: int


def verify(site: Site, tables: list[str]) -> list[Comparison]:
    """With no tables named, all that can be patched. A model that is always built whole has nothing to compare."""
    with locks.locked(site, "verify") as db:
        build = builds.last_build(db)
        if not (build and build.is_finished and build.mark == loads.last_load(db)):
            raise Refused("The models are behind raw, so they cannot be compared. Run any day, and verify again.")
        if unknown := set(tables) - {model.table for model in build.models.values()}:
            raise Refused(f"There is no model {min(unknown)}. Give the name of its table.")
        chosen = {name: model for name, model in build.models.items() if not tables or model.table in tables}
        known = plans.by_model(db)
        return [
            _compare(db, model, whole)
            for name, model in sorted(chosen.items())
            if name in known and (whole := known[name].whole_select)
        ]


def _compare(db: Connection, model: Model, whole_select: str) -> Comparison:
    rebuild = sql(
        "create temp table {rebuilt} (like {model}) on commit drop;"
        " insert into {rebuilt} select {columns} from ({select}\n) as whole",
        rebuilt=REBUILT,
        model=model.relation,
        columns=names(column_types(db, model.relation)),
        select=SQL(whole_select),
    )
    with db.transaction():
        db.execute(rebuild)
        differences.find(db, model.relation, REBUILT)
        return Comparison(model.table, *differences.count(db))

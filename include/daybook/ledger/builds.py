"""Each dbt build, the models that it made, and the gate's verdict on it."""

from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal

from psycopg.sql import Identifier
from psycopg.types.json import Jsonb
from psycopg.types.range import Range

from daybook.core.days import Days
from daybook.core.postgres import Connection, pairs, records, scalar, scalars
from daybook.core.sources import Table
from daybook.warehouse.schemas import ANALYTICS, Place

# Of a build as a whole. Some tables of one that is held or blocked may be published all the same.
Verdict = Literal["passed", "held", "blocked", "published"]
# Since the last publication, a model is as it was, or was patched, or was rebuilt whole.
ModelState = Literal["published", "changed", "rebuilt"]


# See docs/models.md.
Kind = Literal["plain", "patched", "windowed", "stateful"]


@dataclass
class Model(Place):
    """What audit and publish need from dbt's manifest."""

    key: list[str]
    is_mart: bool
    day_column: str | None
    parents: list[str]
    # The raw tables that it descends from.
    inputs: list[str] = field(default_factory=list)
    kind: Kind = "plain"
    # The column by which a windowed model's rows are replaced.
    window: str | None = None
    published_in: str = ANALYTICS
    # The only roles that may read its published table, if its `grants` name any.
    readers: list[str] | None = None
    group: str | None = None
    # The columns by which people name its rows. Unlike `key`, they need not be unique.
    row_key: list[str] = field(default_factory=list)
    # A seed and a snapshot have no SQL that a quarantine could filter.
    can_be_filtered: bool = True

    @property
    def sources(self) -> set[str]:
        return set(map(source_of, self.inputs))

    @property
    def published(self) -> Identifier:
        return Identifier(self.published_in, self.table)

    @property
    def published_name(self) -> str:
        return f"{self.published_in}.{self.table}"

    @property
    def short_name(self) -> str:
        return short_name(self.published_in, self.table)


@dataclass(frozen=True)
class FailedTest:
    """A dbt test that found rows. `tested` are the tables that it is about, and `at` is as in a finding."""

    name: str
    message: str
    tested: list[str]
    at: list[str]
    sql: str
    # For a generic test: its name, and the column and the rows that it is given.
    kind: str | None
    column: str | None
    where: str | None


@dataclass(frozen=True)
class Build:
    """One run of `dbt build`, over every load up to `mark`.

    `models` is empty until it has finished, and again once the next build has the same.
    """

    build_id: int
    mark: int
    # A checksum of the dbt project.
    logic: str
    started_at: datetime
    is_finished: bool
    # Why nothing at all could be built.
    error: str | None
    verdict: Verdict | None
    models: dict[str, Model]
    warnings: list[str]
    failed_tests: list[FailedTest]
    # The models that failed, and those that were skipped for it.
    unbuilt: list[str]

    @property
    def marts(self) -> dict[str, Model]:
        """By their short names."""
        return {model.short_name: model for model in self.models.values() if model.is_mart}

    @property
    def by_table(self) -> dict[str, Model]:
        """Where a mart and a private model share a name, it means the mart."""
        return {model.table: model for model in self.models.values()} | self.marts


def short_name(schema: str, table: str) -> str:
    """How publications and contracts name a published table."""
    return table if schema == ANALYTICS else f"{schema}.{table}"


def source_of(raw_table: str) -> str:
    """A dbt source that Daybook does not load goes by its schema."""
    return raw_table.partition(".")[0].removeprefix("raw_").removeprefix("versions_")


def last_build(db: Connection) -> Build | None:
    return _one(db, "select * from daybook.builds order by build_id desc limit 1")


def last_finished_build(db: Connection) -> Build | None:
    return _one(db, "select * from daybook.builds where finished_at is not null order by build_id desc limit 1")


def last_mart(db: Connection, schema: str, table: str) -> Model | None:
    """The model that was last meant to be published there."""
    query = """
        select value from daybook.builds, jsonb_each(models)
        where value @> jsonb_build_object('is_mart', true, 'table', %s::text)
            and coalesce(value ->> 'published_in', 'analytics') = %s
        order by build_id desc limit 1
    """
    found = scalar(db, query, [table, schema])
    return Model(**found) if found else None


def build_behind(db: Connection, mark: int) -> Build | None:
    """The build that first showed readers this mark, or a later one with the same models."""
    query = "select * from daybook.builds where models is not null and mark >= %s order by build_id limit 1"
    return _one(db, query, mark)


def latest_days(db: Connection) -> Days | None:
    """Those of the latest build that had any."""
    query = "select lower(days), upper(days) - 1 from daybook.builds where days is not null order by build_id desc"
    row = db.execute(query + " limit 1").fetchone()
    return Days(*row) if row else None


def built_places(db: Connection) -> list[Place]:
    """Every private table that a build may have made."""
    return records(db, Place, "select * from daybook.places")


def tables_made_from(db: Connection, table: Table) -> set[str]:
    """The names of all tables that any build has made from that raw table."""
    query = """
        select distinct value ->> 'table' from daybook.builds, jsonb_each(models)
        where value -> 'inputs' ? %(raw)s or value -> 'parents' ? %(raw)s
    """
    return set(scalars(db, query, {"raw": table.raw_name}))


def add_places(db: Connection, places: list[Model]) -> None:
    query = "insert into daybook.places select * from unnest(%s::text[], %s::text[]) on conflict do nothing"
    db.execute(query, [[each.schema for each in places], [each.table for each in places]])


def forget_place(db: Connection, place: Place) -> None:
    db.execute('delete from daybook.places where (schema, "table") = (%s, %s)', [place.schema, place.table])


def first_started_at(db: Connection) -> datetime | None:
    started_at: datetime | None = scalar(db, "select min(started_at) from daybook.builds")
    return started_at


def start(db: Connection, mark: int, logic: str, days: Days | None) -> int:
    """For the holder of the lock. Returns the build's id, which is the lock's epoch."""
    query = """
        insert into daybook.builds (build_id, mark, logic, days)
        select epoch, %s, %s, %s from daybook.epoch
        returning build_id
    """
    covered = Range(days.first, days.last, "[]") if days else None
    return int(scalar(db, query, [mark, logic, covered]))


def fail(db: Connection, build_id: int, error: str) -> None:
    db.execute("update daybook.builds set error = %s where build_id = %s", [error, build_id])


def finish(
    db: Connection,
    build_id: int,
    models: list[Model],
    warnings: list[str],
    failed_tests: list[FailedTest],
    unbuilt: list[str],
) -> None:
    by_name = {model.name: asdict(model) for model in models}
    # A model that has left the project will miss changes, so it starts afresh if it comes back.
    db.execute("delete from daybook.models where name <> all(%s)", [list(by_name)])
    # Of builds in a row that have the same models, only the last keeps them. There may be one a minute.
    same = """
        update daybook.builds set models = null
        where build_id = (select max(build_id) from daybook.builds where finished_at is not null) and models = %s
    """
    db.execute(same, [Jsonb(by_name)])
    query = """
        update daybook.builds set finished_at = now(), models = %s, warnings = %s, failed_tests = %s, unbuilt = %s
        where build_id = %s
    """
    db.execute(query, [Jsonb(by_name), warnings, Jsonb(list(map(asdict, failed_tests))), unbuilt, build_id])


def set_verdict(db: Connection, build: Build, verdict: Verdict) -> None:
    db.execute("update daybook.builds set verdict = %s where build_id = %s", [verdict, build.build_id])


def withdraw_verdict(db: Connection) -> None:
    """Have the latest build judged again, unless all of it is published."""
    db.execute("""
        update daybook.builds set verdict = null
        where verdict <> 'published' and build_id = (select max(build_id) from daybook.builds)
    """)


def model_state(db: Connection, model: Model) -> ModelState:
    state: ModelState = scalar(db, "select daybook.model_state(%s)", [model.name])
    return state


def model_states(db: Connection) -> dict[str, ModelState]:
    """Of the models that note their changes."""
    return pairs(db, "select name, state from daybook.models")


def last_tick(db: Connection) -> int:
    return int(scalar(db, "select coalesce(max(tick), 0) from daybook.models"))


def states_since(db: Connection, tick: int) -> dict[str, ModelState]:
    """Of the models that have changed since then."""
    query = """
        select name, case when rebuilt_tick > %(tick)s then 'rebuilt' else 'changed' end
        from daybook.models where changed_tick > %(tick)s
    """
    return pairs(db, query, {"tick": tick})


def mark_published(db: Connection, names: list[str]) -> None:
    """Their change logs are emptied. So a child that has not read all of one, because it failed, is built whole."""
    query = """
        update daybook.models as child set fingerprint = ''
        from daybook.models as parent
        where parent.name = any(%s) and parent.name = any(child.followed) and parent.changed_tick > child.tick
    """
    db.execute(query, [names])
    db.execute("update daybook.models set state = 'published' where name = any(%s)", [names])


def _one(db: Connection, query: str, *params: object) -> Build | None:
    row = db.execute(query, params).fetchone()
    if not row:
        return None
    return Build(
        build_id=row.build_id,
        mark=row.mark,
        logic=row.logic,
        started_at=row.started_at,
        is_finished=row.finished_at is not None,
        error=row.error,
        verdict=row.verdict,
        models={name: Model(**model) for name, model in (row.models or {}).items()},
        warnings=row.warnings,
        failed_tests=[FailedTest(**test) for test in row.failed_tests],
        unbuilt=row.unbuilt,
    )

"""The files in include/expectations: a Great Expectations suite for each source table."""

from datetime import date
from typing import Any

import yaml
from pydantic import Field, field_validator

from daybook.core.config import Config, checking
from daybook.core.errors import Refused
from daybook.core.settings import Settings
from daybook.core.sources import Table
from daybook.ledger.findings import Severity


class Dated(Config):
    """A rule that holds for the days from `since` to `until`, so that a backfill is judged by the rules of its day."""

    since: date | None = None
    until: date | None = None

    def holds_on(self, day: date) -> bool:
        return (self.since or day) <= day <= (self.until or day)


class Volume(Dated):
    """How far below its weekday's median a day may fall, where that median is at least `min_median`."""

    alert_below: float = Field(0.4, gt=0)
    hold_below: float = Field(0.8, gt=0)
    min_median: int = Field(20, ge=1)


class Deletes(Config):
    """A delete of more than `rows` rows and more than `share` of the table."""

    severity: Severity = "hold"
    rows: int = 100
    share: float = 0.1


class Check(Dated):
    """One expectation, for the rows that meet `where`, which is SQL."""

    name: str = Field(pattern=r"^\w+$")
    severity: Severity
    type: str
    kwargs: dict[str, Any] = {}
    where: str = "true"

    @field_validator("kwargs")
    @classmethod
    def _has_no_row_condition(cls, kwargs: dict[str, Any]) -> dict[str, Any]:
        # Great Expectations leaves a row_condition out of the query that lists the failing rows.
        if "row_condition" in kwargs:
            raise ValueError("write row_condition as the check's `where`")
        return kwargs


class Suite(Config):
    """`model` has a row for each of the table's keys, under the same column names. `day` is its date column."""

    model: str
    day: str | None = None
    checks: list[Check] = []
    volume: list[Volume] = []
    deletes: Deletes = Deletes()


def suite_file(table: Table) -> str:
    return f"include/expectations/{table.source}/{table.name}.yml"


def load_suite(settings: Settings, table: Table) -> Suite | None:
    path = settings.home / suite_file(table)
    if not path.exists():
        return None
    try:
        # Unlike in other files, scalars keep YAML's types here: no model says what an expectation's kwargs are.
        values = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise Refused(f"Cannot read {path}: {error}") from None
    with checking(path):
        return Suite.model_validate(values)

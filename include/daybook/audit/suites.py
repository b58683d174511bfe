"""What a file in include/expectations holds: a Great Expectations suite, and rules for volume and deletes."""

from datetime import date
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from daybook.core.config import Config
from daybook.ledger.findings import Severity

NOT_ON_POSTGRES = {
    "expect_column_values_to_be_dateutil_parseable",
    "expect_column_values_to_be_decreasing",
    "expect_column_values_to_be_increasing",
    "expect_column_values_to_be_json_parseable",
    "expect_column_values_to_match_json_schema",
    "expect_column_values_to_match_strftime_format",
    "expect_query_results_to_match_comparison",
    "expect_table_row_count_to_equal_other_table",
}


class Dated(Config):
    """A rule that holds for the days from `since` to `until`, so that a backfill is judged by the rules of its day."""

    since: date | None = None
    until: date | None = None

    @model_validator(mode="after")
    def _holds_on_some_day(self) -> Self:
        if self.since and self.until and self.since > self.until:
            raise ValueError("`since` is after `until`")
        return self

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

    @property
    def columns(self) -> list[str]:
        """Those that it is about."""
        single = [self.kwargs[name] for name in ("column", "column_A", "column_B") if name in self.kwargs]
        return single or list(self.kwargs.get("column_list", []))

    @field_validator("type")
    @classmethod
    def _can_run(cls, type_: str) -> str:
        if type_ in NOT_ON_POSTGRES:
            raise ValueError(f"{type_} cannot run on one table of Postgres. Write a dbt test")
        return type_

    @field_validator("kwargs")
    @classmethod
    def _has_no_row_condition(cls, kwargs: dict[str, Any]) -> dict[str, Any]:
        # Great Expectations leaves a row_condition out of the query that lists the failing rows.
        if "row_condition" in kwargs:
            raise ValueError("write row_condition as the check's `where`")
        return kwargs


class Suite(Config):
    """For a source's table, `model` has a row for each of its keys, under the same names. `day` is a date column."""

    model: str
    day: str | None = None
    checks: list[Check] = []
    volume: list[Volume] = []
    deletes: Deletes = Deletes()

    @model_validator(mode="after")
    def _can_be_honoured(self) -> Self:
        if not self.day and (self.volume or any(check.since or check.until for check in self.checks)):
            raise ValueError("`volume`, and a check with dates, need `day`")
        named = [check.name for check in self.checks]
        if repeated := {name for name in named if named.count(name) > 1}:
            raise ValueError(f"two checks are called {min(repeated)}")
        return self

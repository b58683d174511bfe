"""The files in include/expectations: a Great Expectations suite for each source table."""

from datetime import date
from typing import Any

import yaml
from pydantic import field_validator

from daybook.audit.finding import Severity
from daybook.errors import Refused
from daybook.settings import Config, Settings, validated
from daybook.sources import Table


class Check(Config):
    """One expectation. It holds for the rows that meet `where` (SQL), on days from `since` to `until`, both included."""

    name: str
    severity: Severity
    type: str
    kwargs: dict[str, Any] = {}
    where: str = "true"
    since: date | None = None
    until: date | None = None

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


def load_suite(settings: Settings, table: Table) -> Suite | None:
    path = settings.home / "include" / "expectations" / table.source / f"{table.name}.yml"
    if not path.exists():
        return None
    try:
        return validated(Suite, yaml.safe_load(path.read_bytes()), path)
    except yaml.YAMLError as error:
        raise Refused(f"Cannot read {path}: {error}") from None

"""What each suite is about: a source's table, as one model shows it, or a model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import yaml

from daybook.audit.suites import Suite
from daybook.core.config import checking, read_config, require_no_others
from daybook.core.errors import Refused
from daybook.core.postgres import Connection, column_types
from daybook.core.site import Site
from daybook.core.sources import MODELS, Table
from daybook.ledger.builds import Model
from daybook.ledger.findings import Finding, Severity, label

RULE = (
    "A suite is include/expectations/<source>/<table>.yml, for a table that its source lists,"
    f" or include/expectations/{MODELS}/<model>.yml, by the name of the model's table"
)


@dataclass(frozen=True)
class SuiteFile:
    """It has either a table or a model."""

    source: str
    table_name: str
    table: Table | None = None
    model: Model | None = None

    @property
    def path(self) -> str:
        return f"include/expectations/{self.source}/{self.table_name}.yml"

    @property
    def label(self) -> str:
        return label(self.source, self.table_name)

    def fault(self, problem: str) -> Refused:
        return Refused(f"Fix {self.path}: {problem}.")

    def finding(self, check: str, severity: Severity, message: str, next_step: str = "", **more: Any) -> Finding:
        at = [self.model.name] if self.model else []
        return Finding(check, self.source, self.table_name, severity, message, next_step, at=at, **more)

    def subject(self, site: Site, models: dict[str, Model]) -> "Subject":
        suite = self.read(site)
        if suite.model not in models:
            raise self.fault(f"there is no model {suite.model}")
        return Subject(self, suite, models[suite.model])

    def read(self, site: Site) -> Suite:
        path = site.settings.home / self.path
        # Unlike in other files, scalars keep YAML's types here: no model says what an expectation's kwargs are.
        values = read_config(path, yaml.CSafeLoader)
        if self.model:
            if values.setdefault("model", self.table_name) != self.table_name:
                raise self.fault("a model's suite is about the model that it is named after. Remove `model`")
            if "deletes" in values:
                raise self.fault("`deletes` belongs in the suite of a source's table")
            values.setdefault("day", self.model.day_column)
        with checking(path):
            return Suite.model_validate(values)


@dataclass(frozen=True)
class Subject:
    """A suite, and the model that it runs on."""

    file: SuiteFile
    suite: Suite
    model: Model

    def require_columns(self, db: Connection) -> None:
        types = column_types(db, self.model.relation)
        if self.suite.day and types.get(self.suite.day) != "date":
            raise self.file.fault(f"`day` must be a column of {self.suite.model} of type date")
        table = self.file.table
        if table and self.suite.checks and (lacking := set(table.key) - types.keys()):
            raise self.file.fault(f"{self.suite.model} lacks {min(lacking)}, by which rows are named")


def require_sound_files(site: Site) -> None:
    """As far as can be told with no build. Only a build knows the models."""
    named = (site.settings.home / "include" / "expectations" / MODELS).glob("*.yml")
    for file in suite_files(site, dict.fromkeys(path.stem for path in named)):
        if file.table:
            file.read(site)


def suite_files(site: Site, models: Mapping[str, Model | None]) -> list[SuiteFile]:
    """`models` go by their tables' names."""
    home = site.settings.home
    possible = [SuiteFile(table.source, table.name, table=table) for table in site.tables]
    possible += [SuiteFile(MODELS, name, model=model) for name, model in models.items()]
    require_no_others(home / "include" / "expectations", {home / file.path for file in possible}, RULE)
    return [file for file in possible if (home / file.path).exists()]

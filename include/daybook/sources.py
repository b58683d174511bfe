"""What to copy from each source: the files in include/sources."""

from typing import Annotated, Any, Self

from psycopg.sql import Identifier
from pydantic import AfterValidator, Field, model_validator

from daybook import pgtypes
from daybook.errors import Refused
from daybook.settings import Config, Settings, Zone, read_yaml, validated

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


class Table(Config):
    source: Name
    name: str = Field(pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    origin: tuple[str, str]
    key: list[str] = Field(min_length=1)
    cursors: list[str] = []
    columns: dict[str, Annotated[str, AfterValidator(pgtypes.canonical)]]
    personal: list[str] = []

    @model_validator(mode="after")
    def _names_listed_columns(self) -> Self:
        if unknown := {*self.key, *self.cursors, *self.personal} - set(self.columns):
            raise ValueError(f"{', '.join(sorted(unknown))} must be listed under columns")
        return self

    @property
    def raw(self) -> Identifier:
        return Identifier(f"raw_{self.source}", self.name)

    @property
    def key_types(self) -> dict[str, str]:
        return {column: self.columns[column] for column in self.key}

    @property
    def money(self) -> list[str]:
        """The columns whose sums must agree from the source to raw."""
        return [column for column, type_ in self.columns.items() if pgtypes.is_numeric(type_)]


class Source(Config):
    name: Name
    connection: str
    dags: Name
    timezone: Zone | None = None
    tables: dict[str, Table] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_names(cls, values: dict[str, Any]) -> dict[str, Any]:
        source = values["name"]
        tables = {
            name: {"source": source, "name": name, "origin": ("public", name)} | dict(table)
            for name, table in dict(values.get("tables", {})).items()
        }
        return {"connection": source, "dags": source} | values | {"tables": tables}

    @property
    def daily_dag(self) -> str:
        return f"{self.dags}_daily"

    @property
    def reconcile_dag(self) -> str:
        return f"{self.dags}_reconcile"


def load_sources(settings: Settings) -> dict[str, Source]:
    paths = sorted((settings.home / "include" / "sources").glob("*.yml"))
    return {path.stem: validated(Source, read_yaml(path) | {"name": path.stem}, path) for path in paths}


def find_source(sources: dict[str, Source], name: str | None) -> Source:
    """The source of that name. With no name: the shop, or the only source there is."""
    name = name or (next(iter(sources)) if len(sources) == 1 else "shop")
    if name not in sources:
        raise Refused(f"There is no source {name!r}. Give --source one of: {', '.join(sources)}.")
    return sources[name]


def find_table(sources: dict[str, Source], name: str) -> Table:
    """The table called TABLE or SOURCE.TABLE."""
    tables = {f"{table.source}.{table.name}": table for each in sources.values() for table in each.tables.values()}
    found = [table for full_name, table in tables.items() if name in (full_name, table.name)]
    if len(found) != 1:
        raise Refused(f"{name!r} does not name one table. Use one of: {', '.join(tables)}.")
    return found[0]

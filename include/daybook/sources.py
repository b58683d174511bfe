"""What to copy from each source: the files in include/sources."""

from typing import Annotated, Any, Literal, Self

from psycopg.sql import Identifier
from pydantic import AfterValidator, Field, model_validator

from daybook import pgtypes
from daybook.errors import Refused
from daybook.settings import Config, Settings, Zone, read_yaml, validated

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
FILE_DATE = "file_date"


class Spelling(Config):
    """How a file writes values, for the cases in which the file itself does not show it."""

    decimal: Literal[".", ","] | None = None
    date_order: Literal["dmy", "mdy"] | None = None


class Table(Config):
    source: Name
    name: str = Field(pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    origin: tuple[str, str]
    key: list[str] = Field(min_length=1)
    cursors: list[str] = []
    columns: dict[str, Annotated[str, AfterValidator(pgtypes.canonical)]]
    personal: list[str] = []
    left_out: list[str] = []
    # For an API or for files.
    path: str = ""
    params: dict[str, str] = {}
    records: str = "$"
    paginator: dict[str, str] = {"type": "header_link"}
    spelling: Spelling = Spelling()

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
        return [
            column
            for column, type_ in self.columns.items()
            if pgtypes.is_numeric(type_) and column not in self.personal
        ]


class Input(Config):
    """Something to wait for before a day is read. In `sql` and `marker`, {day} stands for the day."""

    sql: str | None = None
    marker: str | None = Field(None, pattern=r"^s3://[^/]+/.")
    dag: str | None = None
    connection: str | None = None
    optional: bool = False
    poll_seconds: float = Field(60, gt=0)

    @model_validator(mode="after")
    def _is_one_condition(self) -> Self:
        if sum(map(bool, (self.sql, self.marker, self.dag))) != 1:
            raise ValueError("give one of sql, marker and dag")
        return self


class Source(Config):
    name: Name
    kind: Literal["postgres", "http", "files"] = "postgres"
    connection: str
    dags: Name
    timezone: Zone | None = None
    url: str | None = Field(None, pattern=r"^https?://")
    auth: Literal["bearer", "basic", "api_key"] | None = None
    api_key_header: str = "X-Api-Key"
    look_back_days: int = Field(30, ge=1)
    inputs: dict[Name, Input] = {}
    tables: dict[str, Table] = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _fill_in_names(cls, values: dict[str, Any]) -> dict[str, Any]:
        source = values["name"]
        tables = {
            name: {"source": source, "name": name, "origin": ("public", name)} | dict(table)
            for name, table in dict(values.get("tables", {})).items()
        }
        if values.get("kind") == "files":
            # A row belongs to its day's files. The same key on another day is another row, whichever is read first.
            for table in tables.values():
                table["key"] = [*table.get("key", ()), FILE_DATE]
                table["columns"] = {**table.get("columns", {}), FILE_DATE: "date"}
        connection = "lake" if values.get("kind") == "files" else source
        return {"connection": connection, "dags": source} | values | {"tables": tables}

    @model_validator(mode="after")
    def _suits_its_kind(self) -> Self:
        if self.kind == "http" and not self.url:
            raise ValueError("an API needs a `url`")
        if self.kind == "files" and not any(each.marker for each in self.inputs.values()):
            raise ValueError("files need an input with a `marker`, or half a drop could be read")
        for table in self.tables.values() if self.kind != "postgres" else ():
            if self.kind == "files" and not (
                table.path.startswith("s3://") and "{day}" in table.path and table.key[1:]
            ):
                raise ValueError(f"{table.name} needs a key, and a path like s3://BUCKET/{{day}}/*.csv")
            if others := [column for column, type_ in table.columns.items() if not pgtypes.is_plain(type_)]:
                raise ValueError(f"{table.name}.{others[0]} must be numeric(p,s) or one of: {', '.join(pgtypes.PLAIN)}")
        return self

    @property
    def file(self) -> str:
        return f"include/sources/{self.name}.yml"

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

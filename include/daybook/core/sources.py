"""What to copy from each source: the files in include/sources. Each kind of source has a model of its own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from psycopg.sql import Identifier
from pydantic import AfterValidator, Field, model_validator

from daybook.core import pgtypes
from daybook.core.config import Config, Zone, checking, read_config, require_no_others
from daybook.core.errors import Refused
from daybook.core.file_forms import Layout, Spelling

Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]
FILE_DATE = "file_date"
FILE_ROW = "file_row"
# Where a source's name is expected, as in the path of a suite, this stands for dbt's models.
MODELS = "models"


class Table(Config):
    """One table of a source, of any kind."""

    source: Name
    name: str = Field(pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    key: list[str] = Field(min_length=1)
    columns: dict[str, Annotated[str, AfterValidator(pgtypes.canonical)]]
    personal: list[str] = []
    left_out: list[str] = []

    @model_validator(mode="after")
    def _names_listed_columns(self) -> Self:
        if unknown := self.named_columns() - set(self.columns):
            raise ValueError(f"{', '.join(sorted(unknown))} must be listed under columns")
        if both := set(self.left_out) & set(self.columns):
            raise ValueError(f"{min(both)} is under both `columns` and `left_out`. Take it out of one")
        return self

    def named_columns(self) -> set[str]:
        return {*self.key, *self.personal}

    @property
    def label(self) -> str:
        return f"{self.source}.{self.name}"

    @property
    def raw_schema(self) -> str:
        return f"raw_{self.source}"

    @property
    def versions_schema(self) -> str:
        return f"versions_{self.source}"

    @property
    def raw_name(self) -> str:
        return f"{self.raw_schema}.{self.name}"

    @property
    def raw(self) -> Identifier:
        """Its current rows."""
        return Identifier(self.raw_schema, self.name)

    @property
    def versions(self) -> Identifier:
        """Every version of its rows, the current ones and tombstones included."""
        return Identifier(self.versions_schema, self.name)

    @property
    def key_types(self) -> dict[str, str]:
        return {column: self.columns[column] for column in self.key}

    @property
    def has_personal_key(self) -> bool:
        return not set(self.key).isdisjoint(self.personal)

    def is_erasable(self, column: str) -> bool:
        """A stored column that is no longer listed may be a personal one under its old name."""
        return column in self.personal or column not in self.columns

    @property
    def summed_columns(self) -> list[str]:
        """The columns whose sums must agree from the source to raw."""
        numeric = [column for column, type_ in self.columns.items() if pgtypes.is_numeric(type_)]
        return [column for column in numeric if column not in self.personal]


class DatabaseTable(Table):
    """A table of a database. Its cursors place each row in a day."""

    origin: tuple[str, str]
    cursors: list[str] = []

    @model_validator(mode="before")
    @classmethod
    def _fill_in_origin(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"origin": ("public", values["name"])} | values

    def named_columns(self) -> set[str]:
        return super().named_columns() | set(self.cursors)

    @property
    def origin_name(self) -> str:
        return ".".join(filter(None, self.origin))


class MySqlTable(DatabaseTable):
    """By default it is in the Connection's own database."""

    @model_validator(mode="before")
    @classmethod
    def _fill_in_origin(cls, values: dict[str, Any]) -> dict[str, Any]:
        return {"origin": ("", values["name"])} | values


class DeclaredTable(Table):
    """A table whose values arrive as text, and take the types that are declared for them."""

    path: str = ""
    spelling: Spelling = Spelling()

    @model_validator(mode="after")
    def _has_plain_types(self) -> Self:
        for column, type_ in self.columns.items():
            if not pgtypes.is_plain(type_):
                raise ValueError(f"{column} must be numeric(p,s) or one of: {', '.join(pgtypes.PLAIN)}")
        for column in self.spelling.formats:
            if self.columns.get(column) not in pgtypes.TIMES:
                raise ValueError(f"`formats` names {column}, which is not listed as a date or a time")
        return self


class ApiTable(DeclaredTable):
    """The records that one request, and its further pages, give for a day."""

    params: dict[str, str] = {}
    records: str = "$"
    paginator: dict[str, str] = {"type": "header_link"}
    # Where a page says how many records there are, or "none".
    total: str | None = None
    # Fields and headers that only look as if they led to another page.
    not_paging: list[str] = []
    # Whether a record that its day no longer returns is deleted.
    deletes: bool = False


class FileTable(DeclaredTable, Layout):
    """The rows of a day's files. The same key on another day is another row, so the day is part of the key.

    A table with no key has its rows numbered.
    """

    @model_validator(mode="before")
    @classmethod
    def _add_the_day(cls, values: dict[str, Any]) -> dict[str, Any]:
        added = {FILE_DATE: "date"} if values.get("key") else {FILE_ROW: "bigint", FILE_DATE: "date"}
        if own := added.keys() & set(values.get("columns", {})):
            raise ValueError(f"Daybook adds a column {min(own)} of its own. Take it out of `columns`")
        return values | {"key": [*(values.get("key") or ()), *added], "columns": {**values.get("columns", {}), **added}}

    @model_validator(mode="after")
    def _has_a_path(self) -> Self:
        if not (self.path.startswith("s3://") and "{day}" in self.path):
            raise ValueError("it needs a path like s3://BUCKET/{day}/*.csv")
        return self

    @property
    def is_numbered(self) -> bool:
        return self.key == [FILE_ROW, FILE_DATE]

    @property
    def key_in_file(self) -> list[str]:
        return [] if self.is_numbered else self.key[:-1]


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
        if self.dag and self.connection:
            raise ValueError("`connection` goes with `sql` or `marker`")
        return self


class Source(Config):
    """What every kind of source has."""

    # Whether its DAG has a task for each file, ahead of `extract`.
    has_file_tasks: ClassVar[bool] = False
    # Whether it can be read for a day that has not ended.
    can_read_today: ClassVar[bool] = False

    name: Name
    kind: str
    connection: str
    dags: Name
    timezone: Zone | None = None
    inputs: dict[Name, Input] = {}
    tables: Mapping[str, Table]

    @model_validator(mode="before")
    @classmethod
    def _fill_in_names(cls, values: dict[str, Any]) -> dict[str, Any]:
        source = values["name"]
        written = dict(values.get("tables", {}))
        if not written:
            raise ValueError("list at least one table under `tables`")
        if any({"source", "name"} & set(table) for table in written.values()):
            raise ValueError("a table takes its name from its key under `tables`. Use `origin` for the source's name")
        tables = {name: {"source": source, "name": name} | dict(table) for name, table in written.items()}
        return {"connection": cls.default_connection(source), "dags": source} | values | {"tables": tables}

    @classmethod
    def default_connection(cls, name: str) -> str:
        return name

    @property
    def file(self) -> str:
        return f"include/sources/{self.name}.yml"

    @property
    def daily_dag(self) -> str:
        return f"{self.dags}_daily"

    @property
    def reconcile_dag(self) -> str:
        return f"{self.dags}_reconcile"

    @property
    def refresh_dag(self) -> str:
        return f"{self.dags}_refresh"

    @property
    def dag_ids(self) -> list[str]:
        return [self.daily_dag, self.reconcile_dag, *([self.refresh_dag] if self.can_read_today else [])]


class DatabaseSource(Source):
    """A database of any kind."""

    can_read_today: ClassVar[bool] = True

    refresh_minutes: int | None = Field(None, ge=1, le=24 * 60)
    tables: Mapping[str, DatabaseTable]


class PostgresSource(DatabaseSource):
    """A Postgres database."""

    kind: str = "postgres"
    capture: Literal["cursors", "log"] = "cursors"


class MySqlSource(DatabaseSource):
    """MySQL or MariaDB."""

    tables: Mapping[str, MySqlTable]


class HttpSource(Source):
    """A JSON API."""

    url: str = Field(pattern=r"^https?://")
    auth: Literal["bearer", "basic", "api_key", "oauth2"] | None = None
    token_url: str | None = Field(None, pattern=r"^https?://")
    token_params: dict[str, str] = {}
    api_key_header: str = "X-Api-Key"
    look_back_days: int = Field(30, ge=1)
    tables: Mapping[str, ApiTable]

    @model_validator(mode="after")
    def _has_a_token_url_for_oauth2_alone(self) -> Self:
        if (self.auth == "oauth2") != bool(self.token_url) or (self.token_params and not self.token_url):
            raise ValueError("`auth: oauth2`, `token_url` and `token_params` go together")
        return self


class FileSource(Source):
    """Files that are dropped into S3."""

    has_file_tasks: ClassVar[bool] = True

    tables: Mapping[str, FileTable]

    @classmethod
    def default_connection(cls, name: str) -> str:
        return "lake"

    @model_validator(mode="after")
    def _waits_for_a_marker(self) -> Self:
        if not any(each.marker for each in self.inputs.values()):
            raise ValueError("files need an input with a `marker`, or half a drop could be read")
        return self


KINDS: dict[str, type[Source]] = {
    "postgres": PostgresSource,
    "mysql": MySqlSource,
    "http": HttpSource,
    "files": FileSource,
}


def load_sources(home: Path) -> dict[str, Source]:
    folder = home / "include" / "sources"
    paths = sorted(path for path in folder.glob("*.yml") if not path.name.startswith("."))
    require_no_others(folder, paths, "A source is include/sources/<name>.yml")
    sources = {path.stem: _load_source(path) for path in paths}
    by_dags: dict[str, Source] = {}
    for source in sources.values():
        if (other := by_dags.setdefault(source.dags, source)) is not source:
            raise Refused(f"{other.file} and {source.file} would both have the DAG {source.daily_dag}. Change `dags`.")
    return sources


def _load_source(path: Path) -> Source:
    if path.stem == MODELS:
        raise Refused(f"Rename {path}: in suites and decisions, `{MODELS}` stands for dbt's models.")
    values = read_config(path)
    if values.setdefault("name", path.stem) != path.stem:
        raise Refused(f"Fix {path}: a source's name is that of its file. Remove `name`.")
    model = KINDS.get(str(values.get("kind", "postgres")))
    if not model:
        raise Refused(f"Fix {path}: `kind` must be one of {', '.join(KINDS)}.")
    with checking(path):
        return model.model_validate(values)

"""One installation, as the stages see it: its settings, its sources and the way to each service."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from daybook import postgres
from daybook.errors import Refused
from daybook.settings import Settings, load_settings
from daybook.sources import Source, Table, load_sources

if TYPE_CHECKING:
    from daybook.lake.store import Store


def url_from_environment(connection: str) -> str:
    """Airflow's own way to define a Connection, read without the two seconds it takes to import Airflow."""
    variable = f"AIRFLOW_CONN_{connection.upper()}"
    if variable not in os.environ:
        raise Refused(f"{variable} is not set. Run `make up`, then `source .daybook/env.sh`.")
    return os.environ[variable]


def as_url(connection: Any) -> str:
    """An Airflow Connection as a URL. Its own `get_uri` hides extras under a key that libpq refuses."""
    login, password, host, path = (
        quote(each or "", safe="")
        for each in (connection.login, connection.password, connection.host, connection.schema)
    )
    port = f":{connection.port}" if connection.port else ""
    scheme = "postgresql" if (connection.conn_type or "").startswith("postgres") else "generic"
    extras = urlencode(connection.extra_dejson, quote_via=quote)
    return f"{scheme}://{login}:{password}@{host}{port}/{path}?{extras}".rstrip("?")


@dataclass
class Site:
    settings: Settings = field(default_factory=load_settings)
    url_of: Callable[[str], str] = url_from_environment

    @cached_property
    def sources(self) -> dict[str, Source]:
        return load_sources(self.settings)

    @property
    def tables(self) -> list[Table]:
        return [table for source in self.sources.values() for table in source.tables.values()]

    @property
    def daily_dags(self) -> dict[str, str]:
        """Each source's name, by the id of its daily DAG."""
        return {source.daily_dag: name for name, source in self.sources.items()}

    @cached_property
    def lake(self) -> "Store":
        return self.store(self.settings.lake_url)

    def store(self, url: str, connection: str = "lake") -> "Store":
        from daybook.lake.store import Store  # boto3 is slow to import, and `daybook status` does not need it

        return Store(url, self.url_of(connection))

    def secret_of(self, connection: str) -> str:
        """A Connection's password. A URL that is itself a secret is kept there, where Airflow encrypts and masks it."""
        return unquote(urlsplit(self.url_of(connection)).password or "")

    def warehouse(self) -> postgres.Connection:
        return postgres.connect(self.url_of("warehouse"))

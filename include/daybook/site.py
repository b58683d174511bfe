"""One installation, as the stages see it: its settings, its sources and the way to each service."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from daybook import postgres
from daybook.errors import Refused
from daybook.settings import Settings, load_settings
from daybook.sources import Source, load_sources

if TYPE_CHECKING:
    from daybook.lake.store import Store


def url_from_environment(connection: str) -> str:
    """Airflow's own way to define a Connection, read without the two seconds it takes to import Airflow."""
    variable = f"AIRFLOW_CONN_{connection.upper()}"
    if variable not in os.environ:
        raise Refused(f"{variable} is not set. Run `make up`, then `source .daybook/env.sh`.")
    return os.environ[variable]


@dataclass
class Site:
    settings: Settings = field(default_factory=load_settings)
    url_of: Callable[[str], str] = url_from_environment

    @cached_property
    def sources(self) -> dict[str, Source]:
        return load_sources(self.settings)

    @cached_property
    def lake(self) -> "Store":
        return self.store(self.settings.lake_url)

    def store(self, url: str) -> "Store":
        from daybook.lake.store import Store  # boto3 is slow to import, and `daybook status` does not need it

        return Store(url, self.url_of("lake"))

    def warehouse(self) -> postgres.Connection:
        return postgres.connect(self.url_of("warehouse"))

"""One installation, as the stages see it: its settings, its sources and the way to each service."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from daybook.core import postgres
from daybook.core.errors import Refused
from daybook.core.settings import Settings
from daybook.core.sources import Source, Table, load_sources

if TYPE_CHECKING:
    from daybook.core.s3 import Store


@dataclass
class Site:
    """`url_of` gives the URL of an Airflow Connection, by its id."""

    settings: Settings
    url_of: Callable[[str], str]

    @cached_property
    def sources(self) -> dict[str, Source]:
        return load_sources(self.settings.home)

    @property
    def tables(self) -> list[Table]:
        return [table for source in self.sources.values() for table in source.tables.values()]

    @property
    def daily_dags(self) -> dict[str, Source]:
        """Each source, by the id of its daily DAG."""
        return {source.daily_dag: source for source in self.sources.values()}

    def source_of_dag(self, dag_id: str) -> str | None:
        return next((each.name for each in self.sources.values() if dag_id in each.dag_ids), None)

    def find_table(self, name: str) -> Table:
        """The table called TABLE or SOURCE.TABLE."""
        by_full_name = {table.label: table for table in self.tables}
        found = [table for full_name, table in by_full_name.items() if name in (full_name, table.name)]
        if len(found) != 1:
            raise Refused(f"{name!r} does not name one table. Use one of: {', '.join(by_full_name)}.")
        return found[0]

    def name_of(self, table: Table) -> str:
        """The shortest name by which `find_table` finds it."""
        namesakes = [each for each in self.tables if each.name == table.name]
        return table.name if len(namesakes) == 1 else table.label

    def warehouse(self) -> postgres.Connection:
        """A new connection that commits each statement, and gives rows as named tuples."""
        return postgres.connect(self.url_of("warehouse"))

    @cached_property
    def lake(self) -> "Store":
        return self.store(self.settings.lake_url)

    @cached_property
    def reports(self) -> "Store":
        return self.store(self.settings.reports_url)

    def store(self, url: str, connection: str = "lake") -> "Store":
        from daybook.core.s3 import Store  # boto3 is slow to import, and `daybook status` does not need it

        return Store(url, self.url_of(connection))

    def secret_of(self, connection: str) -> str:
        """A Connection's password. A URL that is itself a secret is kept there, where Airflow encrypts and masks it."""
        return unquote(urlsplit(self.url_of(connection)).password or "")

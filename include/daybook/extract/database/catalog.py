"""What a database's catalog says of its tables, held against what the source file lists."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from daybook.core import pgtypes
from daybook.core.errors import Blocked
from daybook.core.problems import Problem
from daybook.core.sources import DatabaseTable


@dataclass(frozen=True)
class CatalogTable:
    """A table or a view that the role can read at least a column of."""

    schema: str
    name: str
    key: list[str] | None
    readable: list[str]
    # The columns that an index starts with.
    indexed: list[str]
    is_writable: bool
    is_view: bool


class Catalog(Protocol):
    """For `daybook source add`."""

    @property
    def default_schema(self) -> str: ...

    def tables(self) -> list[CatalogTable]: ...

    def stored_types(self, origin: tuple[str, str]) -> dict[str, str]:
        """Each column with the type that raw keeps it in."""

    def sample(self, origin: tuple[str, str], column: str, rows: int, /) -> list[str | None]:
        """The values that a time has in the first so many rows, as text."""


def checked_types(found: dict[str, str], table: DatabaseTable) -> dict[str, str]:
    """The types to read the listed columns in. A wider type is carried; a missing or narrower column stops the run."""
    origin = table.origin_name
    file = f"include/sources/{table.source}.yml"
    if not found:
        raise Blocked(f"The source {table.source} has no table {origin}. Bring it back, or take it out of {file}.")
    for column, listed in table.columns.items():
        if column not in found:
            raise Blocked(f"{origin} no longer has the column {column}. Bring it back, or take it out of {file}.")
        if not pgtypes.holds(found[column], listed):
            raise Blocked(
                f"{origin}.{column} is now {found[column]}, not {listed}, so values may have been cut. "
                f"If that is intended, list the new type in {file}."
            )
    return {column: found[column] for column in table.columns}


def unsound_key(table: DatabaseTable, repeated: list[str] | None) -> Blocked:
    """For keys that are repeated, or with None, for one that is null."""
    where = f"{table.origin_name} ({table.source})"
    remedy = f"Mend those rows, or list a `key` that is unique in include/sources/{table.source}.yml."
    if repeated is None:
        return Blocked(f"{where} has a row whose key, {', '.join(table.key)}, is null. {remedy}")
    which = "" if table.has_personal_key else f" {' '.join(repeated)}"
    return Blocked(f"{where} has more than one row with the key {','.join(table.key)}{which}. {remedy}")


def scans(table: DatabaseTable, found: CatalogTable, create_index: str) -> Iterator[Problem]:
    """`create_index` has a place for the table and one for the column."""
    for cursor in table.cursors:
        if cursor not in found.indexed and not found.is_view:
            remedy = create_index.format(table=table.origin_name, column=cursor)
            yield Problem("warning", f"Each run scans {table.origin_name}. Run:  {remedy}")

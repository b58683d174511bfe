"""A row's key as people type it, and as the ledger holds it: a JSON object of the key's columns."""

import csv
import json
from typing import NamedTuple, Protocol

from daybook.core.errors import Refused


class Keyed(Protocol):
    """A source's table, or a model."""

    @property
    def name(self) -> str: ...

    @property
    def key(self) -> list[str]: ...


class KeyOf(NamedTuple):
    """For a key that is known only by its columns."""

    name: str
    key: list[str]


def key_text(table: Keyed, key: str) -> str:
    """A key as a person types it: its parts with commas between, quoted as in CSV if there are several."""
    values = json.loads(key, parse_float=str)
    parts = [each if isinstance(each := values[column], str) else json.dumps(each) for column in table.key]
    if len(parts) == 1:
        return parts[0]
    return ",".join(map(_quoted, parts))


def parse_key(table: Keyed, text: str) -> dict[str, str]:
    parts = next(csv.reader([text]), []) if len(table.key) > 1 else [text]
    if len(parts) != len(table.key):
        raise Refused(f"{text!r} is not a key of {table.name}. Write it as {','.join(table.key).upper()}.")
    return dict(zip(table.key, parts, strict=True))


def _quoted(part: str) -> str:
    if "," in part or '"' in part:
        return '"' + part.replace('"', '""') + '"'
    return part

"""Takes the changed keys out of the messages of Postgres's `pgoutput`, version 1."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from json.encoder import encode_basestring_ascii as as_json
from struct import Struct, unpack_from

from daybook.core.sources import DatabaseTable

BEGIN, COMMIT, RELATION, INSERT, UPDATE, DELETE = b"BCRIUD"
TEXT, NEW_ROW = b"tN"
read_integer = Struct("!I").unpack_from


@dataclass
class Transaction:
    """`end` is the place in the log just after its commit. `keys` are JSON, by the name of their table."""

    xid: int
    end: int = 0
    keys: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # The tables for which it has a change without a whole key.
    unkeyed: set[str] = field(default_factory=set)


class Relation:
    """One of the source's tables, as the messages lay it out."""

    def __init__(self, table: DatabaseTable, columns: list[str]) -> None:
        self.name = table.name
        self.key_size = len(table.key)
        self.is_key = [column in table.key for column in columns]
        last = max((place for place, is_key in enumerate(self.is_key) if is_key), default=0)
        self.up_to_key = self.is_key[: last + 1]
        fields = [json.dumps(column).replace("%", "%%") + ": %s" for column in columns if column in table.key]
        self.template = "{" + ", ".join(fields) + "}"

    def add_keys(self, transaction: Transaction, message: bytes) -> None:
        """A message has one row, or for an update that may have changed the key, the old one and the new."""
        at = 5
        is_last = False
        while not is_last:
            is_last = message[0] != UPDATE or message[at] == NEW_ROW
            at += 3
            values = []
            for is_key in self.up_to_key if is_last else self.is_key:
                at += 1
                if message[at - 1] == TEXT:
                    start = at + 4
                    at = start + read_integer(message, at)[0]
                    if is_key:
                        values.append(as_json(message[start:at].decode()))
            if len(values) == self.key_size:
                transaction.keys[self.name].append(self.template % tuple(values))
            else:
                transaction.unkeyed.add(self.name)


def transactions(messages: Iterable[bytes], tables: dict[int, list[DatabaseTable]]) -> Iterator[Transaction]:
    """`tables` are those of the source's file, by the oid of their origin."""
    relations: dict[int, list[Relation]] = {}
    current = Transaction(0)
    for message in messages:
        kind = message[0]
        if kind in (INSERT, UPDATE, DELETE):
            for relation in relations[read_integer(message, 1)[0]]:
                relation.add_keys(current, message)
        elif kind == BEGIN:
            current = Transaction(xid=read_integer(message, 17)[0])
        elif kind == COMMIT:
            current.end = unpack_from("!Q", message, 10)[0]
            yield current
        elif kind == RELATION:
            oid = read_integer(message, 1)[0]
            columns = list(_column_names(message))
            relations[oid] = [Relation(table, columns) for table in tables.get(oid, [])]


def _column_names(message: bytes) -> Iterator[str]:
    after_schema = message.index(0, 5) + 1
    after_identity = message.index(0, after_schema) + 2
    at = after_identity + 2
    for _ in range(unpack_from("!H", message, after_identity)[0]):
        end = message.index(0, at + 1)
        yield message[at + 1 : end].decode()
        at = end + 9  # past the column's type

"""Takes the changed keys out of the messages of Postgres's `pgoutput`, version 1."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from struct import unpack_from

from daybook.core.sources import DatabaseTable

BEGIN, COMMIT, RELATION, INSERT, UPDATE, DELETE = b"BCRIUD"
TEXT = ord("t")


@dataclass
class Transaction:
    """`end` is the place in the log just after its commit. `keys` are JSON, by the name of their table."""

    xid: int
    end: int = 0
    keys: list[tuple[str, str]] = field(default_factory=list)
    # The tables for which it has a change without a whole key.
    unkeyed: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Relation:
    """One of the source's tables, and the places of its key's columns in a message."""

    table: DatabaseTable
    places: dict[int, str]


def transactions(messages: Iterable[bytes], tables: dict[int, list[DatabaseTable]]) -> Iterator[Transaction]:
    """`tables` are those of the source's file, by the oid of their origin."""
    relations: dict[int, list[Relation]] = {}
    current = Transaction(0)
    for message in messages:
        kind = message[0]
        if kind in (INSERT, UPDATE, DELETE):
            for relation in relations[unpack_from("!I", message, 1)[0]]:
                _add_keys(current, relation, message)
        elif kind == BEGIN:
            current = Transaction(xid=unpack_from("!I", message, 17)[0])
        elif kind == COMMIT:
            current.end = unpack_from("!Q", message, 10)[0]
            yield current
        elif kind == RELATION:
            oid = unpack_from("!I", message, 1)[0]
            columns = list(enumerate(_column_names(message)))
            relations[oid] = [
                Relation(table, {place: name for place, name in columns if name in table.key})
                for table in tables.get(oid, [])
            ]


def _column_names(message: bytes) -> Iterator[str]:
    after_schema = message.index(0, 5) + 1
    after_identity = message.index(0, after_schema) + 2
    at = after_identity + 2
    for _ in range(unpack_from("!H", message, after_identity)[0]):
        end = message.index(0, at + 1)
        yield message[at + 1 : end].decode()
        at = end + 9  # past the column's type


def _add_keys(transaction: Transaction, relation: Relation, message: bytes) -> None:
    """A message has one row, or for an update that may have changed the key, the old one and the new."""
    table = relation.table
    at = 5
    while at < len(message):
        key = {}
        count = unpack_from("!H", message, at + 1)[0]
        is_last = message[0] != UPDATE or message[at] == ord("N")
        at += 3
        for place in range(count):
            at += 1
            if message[at - 1] == TEXT:
                start = at + 4
                at = start + unpack_from("!I", message, at)[0]
                if place in relation.places:
                    key[relation.places[place]] = message[start:at].decode()
            if is_last and len(key) == len(table.key):
                at = len(message)
                break
        if len(key) == len(table.key):
            transaction.keys.append((table.name, json.dumps(key)))
        else:
            transaction.unkeyed.add(table.name)

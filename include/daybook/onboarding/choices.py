"""Chooses each table's key, cursors and columns, and says what it chose."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from psycopg.sql import Identifier

from daybook import pgtypes, raw
from daybook.extract.catalog import stored_types
from daybook.postgres import Connection, sql_file


def words(*alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"(^|_)({'|'.join(alternatives)})(s|\d+)?(_|$)")


SECRET = words(
    r"\w*pass(word|wd|phrase|code)\w*",
    "pass",
    "pwd",
    r"\w*secret",
    r"\w*token",
    "(api|access|private|signing|encryption|session)_?key",
    "salt",
    "cvv",
    "cvc",
    "pin",
    "t?otp",
    "credential",
    "card_(number|no)",
    "recovery_code",
)
PERSONAL = words(
    "e_?mail",
    "(tele)?phone",
    "mobile",
    "(first|last|full|middle|sur|given|family|user|nick|display|contact|customer)_?name",
    "address",
    "street",
    "post(al)?_?code",
    "zip(_?code)?",
    r"birth\w*",
    "dob",
    "ssn",
    "passport",
    "ip(_addr)?",
    "iban",
    "(tax|national)_id",
)
PEOPLE = words("user", "customer", "client", "person", "people", "employee", "member", "contact", "patient", "staff")
CREATED = re.compile(r"creat|insert|added|placed|(^|_)(ctime|crt)(_|$)")
UPDATED = re.compile(r"updat|modif|chang|edit|touch|(^|_)(mtime|upd)(_|$)")
TIMES = ("date", pgtypes.TIMESTAMP, pgtypes.TIMESTAMPTZ)


@dataclass
class Choice:
    """`spec` is the table's entry in the source file, or None for a table that is left out."""

    origin: str
    name: str
    spec: dict[str, Any] | None = None
    notes: list[str] = field(default_factory=list)


def snake(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", plain)
    return re.sub(r"[^a-z0-9]+", "_", spaced.lower()).strip("_")


def unique_name(name: str, taken: Collection[str], length: int) -> str:
    """A name that needs no quotes, bar reserved words, and is not taken."""
    base = re.sub(r"^(?![a-z])", "n", snake(name))
    candidates = (
        base[: length - len(suffix)] + suffix for suffix in ("", *(f"_{n}" for n in range(2, len(taken) + 3)))
    )
    return next(each for each in candidates if each not in taken)


def choose(db: Connection, source: str, schemas: list[str]) -> list[Choice]:
    choices: list[Choice] = []
    for table in db.execute(sql_file("source_tables")).fetchall():
        if not schemas or table.schema in schemas:
            wanted = table.name if table.schema == "public" else f"{table.schema}_{table.name}"
            # The staging model is stg_<source>__<table>, and dbt appends up to 12 characters to that.
            name = unique_name(wanted, [each.name for each in choices], 45 - len(source))
            choices.append(_choose_table(db, table, Choice(f"{table.schema}.{table.name}", name)))
    return choices


def _choose_table(db: Connection, table: Any, choice: Choice) -> Choice:
    types = stored_types(db, Identifier(table.schema, table.name))
    # A count, a flag or a time is no secret, whatever it is called.
    secrets = [
        name
        for name, type_ in types.items()
        if SECRET.search(snake(name))
        and type_ not in (*TIMES, "boolean")
        and not snake(name).endswith(("_id", "_count"))
    ]
    unusable = [name for name in types if name not in table.readable or name in (*raw.BOOKKEEPING, "_hash", "_bucket")]
    columns = {name: type_ for name, type_ in types.items() if name not in secrets + unusable}
    if not table.key or not columns.keys() >= set(table.key):
        problem = (
            "its key looks like a secret or cannot be read"
            if table.key
            else "it has no key, so an edit could not be told from a new row"
        )
        choice.notes.append(f"left out: {problem}. Add a primary key, or list it by hand with columns that are unique.")
        return choice

    times = [name for name, type_ in columns.items() if type_ in TIMES]
    found = (next((name for name in times if pattern.search(snake(name))), None) for pattern in (CREATED, UPDATED))
    cursors = list(dict.fromkeys(filter(None, found)))
    is_people = bool(PEOPLE.search(snake(table.name)))
    personal = [
        name
        for name, type_ in columns.items()
        if (PERSONAL.search(snake(name)) or (is_people and snake(name) == "name"))
        and type_ != "boolean"
        and name not in cursors
        and (type_ == "text" or not snake(name).endswith(("_id", "_at")))
    ]
    left_out = [name for name in types if name not in columns]
    entries = {
        "origin": [table.schema, table.name],
        "key": table.key,
        "cursors": cursors,
        "personal": personal,
        "left_out": left_out,
    }
    choice.spec = {name: value for name, value in entries.items() if value} | {"columns": columns}

    by = f"read by {' and '.join(cursors)}" if cursors else "no cursor, so each run compares it whole"
    choice.notes.append(f"key {', '.join(table.key)}; {by}; {len(columns)} columns")
    remarks = {
        "looks like a secret, and is not copied": secrets,
        "cannot be read or has a reserved name, and is not copied": unusable,
        "looks personal, and stays out of staging": [name for name in personal if name not in table.key],
        "has no index, so each run scans the table": [name for name in cursors if name not in table.indexed],
        "has no time zone, and is read in the source's": [name for name in cursors if types[name] == pgtypes.TIMESTAMP],
    }
    choice.notes += [f"{name} {remark}" for remark, names in remarks.items() for name in names]
    return choice

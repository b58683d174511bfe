"""How one person's values are known in any table, whatever a model has called their columns."""

import json
import re
from dataclasses import dataclass
from hashlib import md5, sha256

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, column_types, joined, scalars, sql
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.ledger import erasure
from daybook.warehouse import raw
from daybook.warehouse.definitions import Definition

# A shorter value says too little to be looked for in other people's rows.
TELLING_LENGTH = 5
SHORTEST_PART = 3
# An e-mail address, or a long number such as a phone's, is no other kind of thing by chance.
IDENTIFIER = re.compile(r"\S@\S|(\d\D?){9}")
TEXTS = ("text", "character", "citext", "json", "xml")


@dataclass(frozen=True)
class Person:
    """All values are in lower case. Each list is matched more narrowly than the one before it."""

    # Nobody else has these, so they are the person's wherever they stand.
    own: list[str]
    # In the person's rows: these, which others have too, and parts and hashes of all.
    shared: list[str]
    # In the person's rows, under one of `columns`: any value, such as a country that is also a region.
    values: list[str]
    columns: list[str]
    key: dict[str, str]

    @property
    def salt(self) -> str:
        return sha256(repr(self.values).encode()).hexdigest()

    def tests(self, table: Definition) -> dict[str, Composable]:
        """For each column that can hold one of the values, the SQL that says whether a row's does."""
        types = table.types_by_column
        texts = [name for name, type_ in types.items() if is_text(type_)]
        is_own = {name: _holds(name, self.own) for name in texts}
        is_their_row = joined([*is_own.values(), _has_key(self.key, types)], " or ")

        tests: dict[str, Composable] = {}
        for name, type_ in types.items():
            in_their_row = [_holds(name, self.shared)] if name in texts else []
            if name in self.columns or type_ == "date":
                in_their_row.append(_equals(name, self.values if name in self.columns else self.own))
            if in_their_row:
                test = sql("(({mine}) and ({row}))", mine=joined(in_their_row, " or "), row=is_their_row)
                tests[name] = sql("({own} or {test})", own=is_own.get(name, False), test=test)
        return tests


def is_text(type_: str) -> bool:
    return type_.startswith(TEXTS)


def find(site: Site, db: Connection, table: Table, key: str) -> Person:
    """From raw, before that is blanked. The ledger keeps the values until the erasure is proved."""
    columns = raw.erasable_columns(db, table)
    written = raw.texts_of(db, table, [column for column in columns if column in table.personal], key)
    # A column that is no longer listed may be a personal one under its old name, or anything else.
    written += [text for text in raw.texts_of(db, table, columns, key) if "@" in text]
    written = erasure.remember_values(db, table, key, written)
    key_texts = raw.key_texts(db, table, key)
    values = {text.lower() for text in written}
    parts = {part for text in written for part in _parts(text)}
    common = _found_as_other_things(site, db, values | parts, table, key_texts)
    telling = {text for text in values if len(text) >= TELLING_LENGTH and text not in common}
    own = [text for text in telling if not _do_others_have(site, db, table, key, text)]
    return Person(
        own=sorted(own),
        shared=sorted((values | parts) - common),
        values=sorted(values),
        columns=columns,
        key=key_texts,
    )


def _parts(text: str) -> set[str]:
    """What models commonly make of a value."""
    words = {*text.lower().split(), text.lower().partition("@")[0]}
    forms = [form.encode() for form in (text, text.lower())]
    hashes = {digest for form in forms for digest in (md5(form, usedforsecurity=False), sha256(form))}
    return {word for word in words if len(word) >= SHORTEST_PART} | {each.hexdigest() for each in hashes}


def _found_as_other_things(site: Site, db: Connection, texts: set[str], home: Table, key: dict[str, str]) -> set[str]:
    """Those that are also in a column that is not personal, as a Mr North's name is a region."""
    doubtful = [text for text in texts if not IDENTIFIER.search(text)]
    found = set()
    for table in site.tables:
        plain = [name for name, type_ in table.columns.items() if is_text(type_) and name not in table.personal]
        types = column_types(db, table.raw)
        # In another table's rows that have the person's key, such as their orders, a value is a copy.
        is_copy = sql("false") if table == home else _has_key(key, types)
        for name in types.keys() & plain:
            query = "select distinct lower(trim({name}::text)) from {versions} where {equals} and {is_copy} is not true"
            parts = {"name": Identifier(name), "versions": table.versions, "equals": _equals(name, doubtful)}
            found.update(scalars(db, sql(query, is_copy=is_copy, **parts)))
    return found


def _do_others_have(site: Site, db: Connection, home: Table, key: str, text: str) -> bool:
    """In another table, the same name is a namesake's, but the same address is the same person's."""
    for table in [home] if IDENTIFIER.search(text) else [each for each in site.tables if each.personal]:
        query = sql(
            "select 1 from {versions} v where not {is_person} and ({holds}) limit 1",
            versions=table.versions,
            is_person=raw.has_key(table, key, "v") if table == home else False,
            holds=joined((_holds(name, [text]) for name in raw.erasable_columns(db, table)), " or "),
        )
        if scalars(db, query):
            return True
    return False


def _has_key(key: dict[str, str], types: dict[str, str]) -> Composable:
    if not key.keys() <= types.keys():
        return sql("false")
    parts = (sql("{name}::text = {value}", name=Identifier(name), value=value) for name, value in key.items())
    return sql("({parts})", parts=joined(parts, " and "))


def _equals(column: str, texts: list[str]) -> Composable:
    return sql("lower(trim({column}::text)) = any({texts}::text[])", column=Identifier(column), texts=texts)


def _holds(column: str, texts: list[str]) -> Composable:
    if not texts:
        return sql("false")
    return sql("{column}::text ~* {pattern}", column=Identifier(column), pattern=pattern(texts))


def byte_pattern(texts: list[str]) -> re.Pattern[bytes]:
    """For files."""
    choices = b"|".join(re.escape(text.encode()) for text in texts)
    return re.compile(rb"(?<![\w.+-])(?:" + choices + rb")(?![._@-]?[a-z0-9])", re.IGNORECASE)


def pattern(texts: list[str]) -> str:
    """For Postgres: any of them, but not as part of a longer word or address."""
    if not texts:
        return "($)."  # matches nothing
    spellings = {spelling for text in texts for spelling in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    return rf"(^|[^[:alnum:]._+-])({'|'.join(map(re.escape, sorted(spellings)))})(?![._@-]?[[:alnum:]])"

"""Reads a person's values from raw, and finds out which of them are theirs alone."""

import json
import re
from hashlib import md5, sha256

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, cast, column_types, joined, scalars, sql
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.ledger import erasure
from daybook.operations.erasure.matching import equals, has_key, holds, is_text
from daybook.operations.erasure.person import Person
from daybook.operations.onboarding.naming import PERSONAL, snake
from daybook.warehouse import raw

# A shorter value says too little to be looked for in other people's rows.
TELLING_LENGTH = 5
SHORTEST_PART = 3
# An e-mail address, or a long number such as a phone's, is no other kind of thing by chance.
IDENTIFIER = re.compile(r"\S@\S|(\d\D?){9}")
LONG_NUMBER = re.compile(r"\d{9,}")
DATE = re.compile(r"\d{4}-\d\d-\d\d")
BIRTH = re.compile(r"birth|dob|born", re.IGNORECASE)
MAX_NAMESAKES = 1000


def find_person(site: Site, db: Connection, table: Table, key: str) -> Person:
    """Before raw is blanked. The ledger keeps the values until the erasure is proved."""
    by_column = _values(db, table, key)
    written = {text for texts in by_column.values() for text in texts}
    key_texts = raw.key_texts(db, table, key)
    values = {text.lower() for text in written}
    parts = {part for text in written for part in _parts(text)}
    common = _found_as_other_things(site, db, values | parts, table, key_texts)
    telling = {text for text in values - common if len(text) >= TELLING_LENGTH}
    own = {text for text in telling if not _do_others_have(site, db, table, key_texts, text)}
    shared = sorted(values - common - own)

    births = [text for column, texts in by_column.items() if BIRTH.search(column) for text in texts]
    days = [match[0] for match in map(DATE.match, births) if match]
    midnights = [day + time for day in days for time in ("", " 00:00:00", " 00:00:00+00")]
    return Person(
        own=sorted(own),
        shared=shared,
        parts=sorted(parts - common),
        values=sorted(values),
        columns=raw.erasable_columns(db, table),
        figures=sorted({*midnights, *filter(LONG_NUMBER.fullmatch, values)}),
        key=key_texts,
        noun=_noun(table),
        namesakes=_namesakes(db, table, key, shared),
    )


def _values(db: Connection, table: Table, key: str) -> dict[str, set[str]]:
    found = []
    for column in raw.erasable_columns(db, table):
        texts = {text for as_json in raw.values_of(db, table, column, key) for text in _leaves(_parse(as_json))}
        # A column that is no longer listed may be a personal one under its old name, or anything else.
        is_personal = column in table.personal or PERSONAL.search(snake(column))
        found += [(column, text) for text in texts if text and (is_personal or "@" in text)]
    by_column: dict[str, set[str]] = {}
    for column, text in erasure.remember_values(db, table, key, found):
        by_column.setdefault(column, set()).add(text)
    return by_column


def _parse(as_json: str) -> object:
    return json.loads(as_json, parse_float=str, parse_int=str)


def _leaves(value: object) -> list[str]:
    """An array or a JSON document is known by its items."""
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _leaves(item)]
    return [value.strip()] if isinstance(value, str) else []


def _parts(text: str) -> set[str]:
    """What models commonly make of a value."""
    words = {*text.lower().split(), text.lower().partition("@")[0]}
    forms = [form.encode() for form in (text, text.lower())]
    hashes = {digest for form in forms for digest in (md5(form, usedforsecurity=False), sha256(form))}
    return {word for word in words if len(word) >= SHORTEST_PART} | {each.hexdigest() for each in hashes}


def _found_as_other_things(site: Site, db: Connection, texts: set[str], home: Table, key: dict[str, str]) -> set[str]:
    """Those that are also in a column that is not personal, as a Mr North's name is a region."""
    doubtful = [text for text in texts if not IDENTIFIER.search(text)]
    query = "select distinct lower(trim(concat({name}))) from {versions} where {is_one} and not {is_copy}"
    found = set()
    for table in site.tables:
        plain = [name for name, type_ in table.columns.items() if is_text(type_) and name not in table.personal]
        types = column_types(db, table.raw)
        is_copy = _refers(table, home, key)
        for name in types.keys() & plain:
            parts = {"name": Identifier(name), "versions": table.versions, "is_one": equals(name, doubtful)}
            found.update(scalars(db, sql(query, is_copy=is_copy, **parts)))
    return found


def _refers(table: Table, home: Table, key: dict[str, str]) -> Composable:
    """Whether a row of another table is about the person, as their order is. A value there is a copy."""
    others = table.columns.keys() - set(table.key) if table != home else set()
    named = [f"{_noun(home)}_id"] if len(key) == 1 else []
    for columns in (list(key), named):
        if columns and others >= set(columns):
            return has_key(columns, [list(key.values())])
    return sql("false")


def _noun(table: Table) -> str:
    return table.name.removesuffix("s")


def _do_others_have(site: Site, db: Connection, home: Table, key: dict[str, str], text: str) -> bool:
    """In another table, the same name is a namesake's, but the same address is the same person's."""
    for table in [home] if IDENTIFIER.search(text) else [each for each in site.tables if each.personal]:
        query = sql(
            "select 1 from {versions} v where not {is_person} and ({has_it}) limit 1",
            versions=table.versions,
            is_person=has_key(list(key), [list(key.values())]) if table == home else _refers(table, home, key),
            has_it=joined((holds(name, [text]) for name in raw.erasable_columns(db, table)), " or "),
        )
        if scalars(db, query):
            return True
    return False


def _namesakes(db: Connection, table: Table, key: str, shared: list[str]) -> list[list[str]]:
    query = sql(
        "select distinct array[{key}] from {versions} v where not {is_person} and ({has_one}) limit {limit}",
        key=joined(cast(Identifier(name), "text") for name in table.key),
        versions=table.versions,
        is_person=raw.has_key(table, key, "v"),
        has_one=joined((equals(name, shared) for name in raw.erasable_columns(db, table)), " or "),
        limit=MAX_NAMESAKES,
    )
    return scalars(db, query)

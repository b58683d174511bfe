"""SQL that compares a cell with some texts, which are in lower case.

A cell is taken as Postgres writes it out, which is also how the lake has it. A cast to text can differ from that.
"""

import json
import re

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import joined, sql

TEXTS = ("text", "character", "citext", "json", "xml")
# Neither words nor figures, so nothing equals one of these by chance.
CODES = ("inet", "cidr", "macaddr", "uuid", "point")


def is_text(type_: str) -> bool:
    return type_.startswith(TEXTS + CODES)


def equals(column: str, texts: list[str]) -> Composable:
    return sql("lower(trim(concat({column}))) = any({texts}::text[])", column=Identifier(column), texts=texts)


def holds(column: str, texts: list[str]) -> Composable:
    if not texts:
        return sql("false")
    return sql("concat({column}) ~* {pattern}", column=Identifier(column), pattern=pattern(texts))


def has_key(columns: list[str], keys: list[list[str]]) -> Composable:
    """Whether these columns hold one of the keys."""
    own = joined(map(Identifier, columns))
    return sql("concat_ws(',', {own}) = any({keys}::text[])", own=own, keys=[",".join(key) for key in keys])


def pattern(texts: list[str]) -> str:
    """Any of them, but not as part of a longer word or address. Its first group is what stands before."""
    if not texts:
        return "($)."  # matches nothing
    spellings = {spelling for text in texts for spelling in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    return rf"(^|[^[:alnum:]._+-])({'|'.join(map(re.escape, sorted(spellings)))})(?![._@-]?[[:alnum:]])"


def byte_pattern(texts: list[str]) -> re.Pattern[bytes]:
    """The same, for files."""
    choices = b"|".join(re.escape(text.encode()) for text in texts)
    return re.compile(rb"(?<![\w.+-])(?:" + choices + rb")(?![._@-]?[a-z0-9])", re.IGNORECASE)

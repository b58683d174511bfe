"""Reads the comments that `touched()` and its kin leave in a model's compiled SQL."""

import json
import re
from dataclasses import asdict, dataclass

from psycopg.sql import Identifier

from daybook.warehouse.schemas import Place

# The schema of the views that stand for the marked reads.
TOUCHED = "pg_temp"
MARK = re.compile(r"/\*daybook (\{[^*]*\})\*/ .*? /\*end\*/")


@dataclass(unsafe_hash=True)
class Read(Place):
    """A table that is read for the touched keys only. `key` is SQL: its expressions that become the model's key."""

    key: str
    # A source. Only the rows of its complete days are read, and `key` is their day.
    complete_in: str | None = None


@dataclass(frozen=True)
class Marked:
    """A model's SQL, in which each marked read is a temporary view of the touched rows."""

    select: str
    views: dict[str, Read]
    # The queries of its `touch` blocks.
    touches: list[str]


def add_mark(compiled: str, read: Read) -> str:
    """Mark each place where the SQL names that table, as dbt's `ref` and `source` spell it."""
    facts = json.dumps(asdict(read)).replace("*", r"\u002a")
    relation = re.compile(r'"[^"]+"\.' + re.escape(read.relation.as_string()))
    return relation.sub(lambda name: f"/*daybook {facts}*/ {name[0]} /*end*/", compiled)


def read_marks(compiled: str) -> Marked:
    names: dict[Read, str] = {}
    touches = []

    def replace(mark: re.Match[str]) -> str:
        facts = json.loads(mark[1])
        if "query" in facts:
            touches.append(facts["query"])
            return ""
        read = Read(**facts)
        if read not in names:
            # With the table's own name, a column that is qualified by that name is still found.
            is_taken = read.table in names.values()
            names[read] = f"_touched_{len(names)}" if is_taken else read.table
        return Identifier(TOUCHED, names[read]).as_string()

    select = MARK.sub(replace, compiled)
    return Marked(select, {name: read for read, name in names.items()}, touches)

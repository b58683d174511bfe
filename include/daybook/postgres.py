"""Connections to Postgres, and SQL composed with the driver's own quoting."""

from collections import namedtuple
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import SQL, Composable, Composed, Identifier

Connection = psycopg.Connection[Any]

# Pinned on every session, so that no role's defaults change how a value reads as text.
SESSION = {
    "timezone": "UTC",
    "datestyle": "ISO,YMD",
    "intervalstyle": "postgres",
    "bytea_output": "hex",
    "extra_float_digits": "3",
    "standard_conforming_strings": "on",
    # A killed client keeps its locks until its query ends, unless the server looks for it.
    "client_connection_check_interval": "1s",
    "jit": "off",
    "random_page_cost": "1.1",
    "work_mem": "64MB",
}
OPTIONS = " ".join(f"-c {name}={value}" for name, value in SESSION.items())


def conninfo(url: str) -> str:
    given = conninfo_to_dict(url)
    defaults = {"application_name": "daybook", "connect_timeout": 10, "keepalives_idle": 30}
    pinned = {"options": f"{given.get('options', '')} {OPTIONS}", "client_encoding": "UTF8"}
    return make_conninfo("", **(defaults | given | pinned))  # type: ignore[arg-type]


def connect(url: str) -> Connection:
    return psycopg.connect(conninfo(url), autocommit=True, row_factory=_named_rows, prepare_threshold=None)


def _named_rows(cursor: psycopg.Cursor[Any]) -> Any:
    return _row_type(tuple(column.name for column in cursor.description or ()))._make


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    """psycopg's own named rows refuse a repeated or odd column name. These rename it."""
    return namedtuple("Row", columns, rename=True)


def sql(text: str, /, **parts: Any) -> Composed:
    """Fill `{name}` with a composed part as it is, and with any other value as a quoted literal."""
    return SQL(text).format(**parts)


def sql_file(name: str, /, **parts: Any) -> Composed:
    return sql(_read(name), **parts)


@cache
def _read(name: str) -> str:
    return (Path(__file__).with_name("sql") / f"{name}.sql").read_text()


def joined(parts: Iterable[Composable], separator: str = ", ") -> Composed:
    return SQL(separator).join(parts)


def names(columns: Iterable[str], of: str | None = None) -> Composed:
    """A list of quoted columns, of the table aliased `of` if given."""
    return joined(Identifier(of, column) if of else Identifier(column) for column in columns)


def definitions(types: dict[str, str]) -> Composed:
    """Columns with their types. The types come from a catalog or from a checked source file."""
    return joined(sql("{name} {type}", name=Identifier(name), type=SQL(type_)) for name, type_ in types.items())


def scalar(db: Connection, query: Any, params: Any = None) -> Any:
    row = db.execute(query, params).fetchone()
    return None if row is None else row[0]


def column_types(db: Connection, relation: Identifier) -> dict[str, str]:
    """A table's columns and their types, in order. Empty if there is no such table."""
    rows = db.execute(
        "select attname, format_type(atttypid, atttypmod) from pg_attribute"
        " where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped order by attnum",
        [relation.as_string()],
    )
    return dict(rows.fetchall())

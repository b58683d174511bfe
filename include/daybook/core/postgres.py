"""Connections to Postgres, and SQL composed with the driver's own quoting."""

from collections import namedtuple
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import psycopg
from psycopg.abc import Params
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.rows import class_row
from psycopg.sql import SQL, Composable, Composed, Identifier

Connection = psycopg.Connection[Any]
Query = str | Composed
Record = TypeVar("Record")

# Pinned on every session, so that no role's defaults change how a value reads as text.
SESSION = {
    "timezone": "UTC",
    "datestyle": "ISO,YMD",
    "intervalstyle": "postgres",
    "bytea_output": "hex",
    "extra_float_digits": "3",
    "standard_conforming_strings": "on",
    # A role's limits are meant for an application. They would cut a long read, or end a session that holds a lock.
    "statement_timeout": "0",
    "idle_in_transaction_session_timeout": "0",
    "idle_session_timeout": "0",
    "jit": "off",
    "random_page_cost": "1.1",
    "work_mem": "64MB",
}
# Not every server takes these. A killed client keeps its locks until its query ends, unless the server looks for it.
WHERE_TAKEN = {"client_connection_check_interval": "1s", "transaction_timeout": "0"}


def options(db: Connection | None = None) -> str:
    """The pinned settings as libpq's option. Given a connection, also those that its server has taken."""
    query = "select name from pg_settings where name = any(%s) and source = 'session'"
    taken = scalars(db, query, [list(WHERE_TAKEN)]) if db else []
    settings = SESSION | {name: WHERE_TAKEN[name] for name in taken}
    return " ".join(f"-c {name}={value}" for name, value in settings.items())


def conninfo(url: str, settings: str) -> str:
    given = conninfo_to_dict(url)
    defaults = {"application_name": "daybook", "connect_timeout": 10, "keepalives_idle": 30}
    pinned = {"options": f"{given.get('options', '')} {settings}", "client_encoding": "UTF8"}
    return make_conninfo("", **(defaults | given | pinned))  # type: ignore[arg-type]


def connect(url: str) -> Connection:
    db = psycopg.connect(conninfo(url, options()), autocommit=True, row_factory=_named_rows, prepare_threshold=None)
    where_known = "select set_config(%(name)s, %(value)s, false) where current_setting(%(name)s, true) is not null"
    for name, value in WHERE_TAKEN.items():
        with suppress(psycopg.DataError, psycopg.ProgrammingError, psycopg.NotSupportedError):
            db.execute(where_known, {"name": name, "value": value})
    return db


def _named_rows(cursor: psycopg.Cursor[Any]) -> Any:
    return _row_type(tuple(column.name for column in cursor.description or ()))._make


@cache
def _row_type(columns: tuple[str, ...]) -> Any:
    """psycopg's own named rows refuse a repeated or odd column name. These rename it."""
    return namedtuple("Row", columns, rename=True)


def sql(text: str, /, **parts: Any) -> Composed:
    """Fill `{name}` with a composed part as it is, and with any other value as a quoted literal."""
    return SQL(text).format(**parts)


def sql_file(caller: str, name: str, /, **parts: Any) -> Composed:
    """Like `sql`, for the file of that name beside the caller's `__file__`."""
    return sql(_read(Path(caller).with_name(name)), **parts)


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def joined(parts: Iterable[Composable], separator: str = ", ") -> Composed:
    return SQL(separator).join(parts)


def names(columns: Iterable[str], of: str | None = None) -> Composed:
    """A list of quoted columns, of the table aliased `of` if given."""
    return joined(Identifier(of, column) if of else Identifier(column) for column in columns)


def definitions(types: dict[str, str]) -> Composed:
    """Columns with their types. The types come from a catalog or from a checked source file."""
    return joined(sql("{name} {type}", name=Identifier(name), type=SQL(type_)) for name, type_ in types.items())


def cast(value: Composable | None, type_: str) -> Composed:
    return sql("{value}::{type}", value=value, type=SQL(type_))


def real_day(column: str | None) -> Composed:
    """A date column, with null for a day that Python cannot hold, such as infinity."""
    if not column:
        return cast(None, "date")
    return sql("case when {day} between '0001-01-01' and '9999-12-31' then {day} end", day=Identifier(column))


def scalar(db: Connection, query: Query, params: Params | None = None) -> Any:
    """The first value of the first row, or None."""
    row = db.execute(query, params).fetchone()
    return None if row is None else row[0]


def scalars(db: Connection, query: Query, params: Params | None = None) -> list[Any]:
    """The first value of each row."""
    return [row[0] for row in db.execute(query, params)]


def pairs(db: Connection, query: Query, params: Params | None = None) -> dict[Any, Any]:
    """The second value of each row, by the first."""
    return dict(db.execute(query, params).fetchall())


def records(db: Connection, type_: type[Record], query: Query, params: Params | None = None) -> list[Record]:
    """Each row as a dataclass whose fields are its columns."""
    return db.cursor(row_factory=class_row(type_)).execute(query, params).fetchall()


def record(db: Connection, type_: type[Record], query: Query, params: Params | None = None) -> Record | None:
    return next(iter(records(db, type_, query, params)), None)


def column_types(db: Connection, relation: Identifier) -> dict[str, str]:
    """A table's columns and their types, in order. Empty if there is no such table."""
    query = """
        select attname, format_type(atttypid, atttypmod) from pg_attribute
        where attrelid = to_regclass(%s) and attnum > 0 and not attisdropped
        order by attnum
    """
    return pairs(db, query, [relation.as_string()])


def has_role(db: Connection, role: str) -> bool:
    return scalar(db, "select to_regrole(%s)", [role]) is not None


def lineage_name(url: str, relation: str) -> tuple[str, str]:
    """A relation's namespace and name in OpenLineage."""
    login = conninfo_to_dict(url)
    return f"postgres://{login.get('host')}:{login.get('port', 5432)}", f"{login.get('dbname')}.{relation}"

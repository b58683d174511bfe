"""Connections to MySQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.constants import CR, ER

from daybook.core.errors import Blocked, NotYet, Refused

Connection = Any

PORT = 3306
OPTIONS = ("ssl_ca", "ssl_cert", "ssl_key", "ssl_verify_cert", "ssl_verify_identity")
# Pinned, so that no server's defaults change how a value or a quote reads.
# Each of MySQL and MariaDB takes the comment that lifts its own limit on a statement's time.
SESSION = (
    "set time_zone = '+00:00', sql_mode = '', net_write_timeout = 3600"
    " /*!50708 , max_execution_time = 0 */ /*M! , max_statement_time = 0 */"
)
PASSING = (ER.SERVER_SHUTDOWN, ER.CON_COUNT_ERROR, ER.LOCK_WAIT_TIMEOUT, ER.QUERY_INTERRUPTED, 1412)  # 1412: altered


def login_of(url: str) -> dict[str, Any]:
    address = urlsplit(url)
    options: dict[str, Any] = dict(parse_qsl(address.query))
    if unknown := options.keys() - set(OPTIONS):
        raise Refused(f"A MySQL Connection has no option `{min(unknown)}`. It may have: {', '.join(OPTIONS)}.")
    flags = {name: value.lower() in ("true", "1") for name, value in options.items() if "verify" in name}
    return {
        "host": address.hostname,
        "port": address.port or PORT,
        "user": unquote(address.username or ""),
        "password": unquote(address.password or ""),
        "database": unquote(address.path.lstrip("/")) or None,
        **options,
        **flags,
    }


@contextmanager
def connect(url: str) -> Iterator[Connection]:
    """What the server refuses inside the block is explained, and what may pass is tried again."""
    login = login_of(url)
    login["password"] = login["password"].encode()
    try:
        with pymysql.connect(**login, charset="utf8mb4", connect_timeout=10, init_command=SESSION) as db:
            yield db
    except pymysql.MySQLError as error:
        code = error.args[0] if error.args else 0
        is_passing = code in PASSING or not isinstance(code, int) or CR.CR_ERROR_FIRST <= code <= CR.CR_ERROR_LAST
        message = f"MySQL at {login['host']}:{login['port']} says: {error.args[-1]}"
        raise (NotYet(message) if is_passing else Blocked(f"{message}\nCheck its Connection and its grants.")) from None


def rows(db: Connection, query: str, params: Any = None) -> list[tuple[Any, ...]]:
    with db.cursor() as cursor:
        cursor.execute(query, params)
        return list(cursor.fetchall())


def quoted(*names: str) -> str:
    """An empty schema stands for the Connection's own database."""
    return ".".join("`" + name.replace("`", "``") + "`" for name in names if name)

"""A warehouse on a server that the stack does not run."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from urllib.parse import quote, unquote, urlsplit

import psycopg

from daybook.core.errors import Refused
from daybook.core.postgres import Connection, connect, has_role
from daybook.core.problems import postgres_problems
from daybook.core.settings import state_dir
from daybook.stack.shell import exports
from daybook.stack.state import OUTSIDE, write_private
from daybook.warehouse import administration

LOGIN = re.compile(r"postgres(ql)?://[^@/?#\[\]\s]+@[^@#\s]+")
HOW_TO_WRITE = "Write the login as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with the password percent-encoded."
# The options of a URL that belong to its login, and not to its server.
OF_THE_LOGIN = {"user", "password", "passfile", "sslcert", "sslkey", "sslpassword"}
CONNECTIONS = {"pipeline": "WAREHOUSE", "analyst": "ANALYST", "reader": "READER"}


def create_warehouse(url: str, name: str) -> Path:
    """Returns the file with its logins. A call that was cut short can be repeated."""
    file = state_dir() / "warehouse.env"
    with administrator(url) as db:
        if problem := next(postgres_problems(db), None):
            raise Refused(problem.message)
        if not _is_begun(db, file, login_url(url, "pipeline", "", name)):
            _require_room(db, file, name)
            with db.transaction():
                _create_roles(db, file, url, name)
        administration.create_database(db, name, "pipeline")
    with administrator(url, name) as db:
        administration.grant_warehouse(db)
    return file


def _is_begun(db: Connection, file: Path, url: str) -> bool:
    if not file.exists():
        return False
    warehouses = {word.rpartition("@")[2] for word in shlex.split(file.read_text())}
    return url.rpartition("@")[2] in warehouses and has_role(db, "pipeline")


def _require_room(db: Connection, file: Path, name: str) -> None:
    if taken := [role for role in administration.ROLES if has_role(db, role)]:
        raise Refused(
            f"That server has the role {taken[0]} already, and nothing was changed. Use a server of its own, or see"
            " docs/deployment.md for setting a warehouse up by hand."
        )
    if administration.has_database(db, name):
        raise Refused(f"That server has a database {name} already. Choose another name with --database.")
    if file.exists():
        raise Refused(f"{file} holds the passwords of another warehouse. Move it away first.")


def _create_roles(db: Connection, file: Path, url: str, name: str) -> None:
    variables = {}
    for role, connection in CONNECTIONS.items():
        password = token_hex(32)
        administration.create_role(db, role, password)
        variables[OUTSIDE + connection] = login_url(url, role, password, name)
    write_private(file, exports(variables))


def login_url(url: str, role: str, password: str, database: str | None = None) -> str:
    """The same server and options, for another role."""
    address = urlsplit(url)
    path = f"/{quote(database, safe='')}" if database else address.path
    server = address.netloc.rpartition("@")[2]
    options = [each for each in address.query.split("&") if unquote(each.partition("=")[0]) not in OF_THE_LOGIN]
    return address._replace(netloc=f"{role}:{password}@{server}", path=path, query="&".join(options)).geturl()


@contextmanager
def administrator(url: str, database: str | None = None) -> Iterator[Connection]:
    """What the server refuses inside the block is explained."""
    # No message may quote a part of the password, as those about a broken URL do.
    if not LOGIN.fullmatch(url) or "password=" in url or "user=" in url:
        raise Refused(HOW_TO_WRITE)
    address = urlsplit(url)
    try:
        with connect(address._replace(path=f"/{quote(database, safe='')}").geturl() if database else url) as db:
            yield db
    except psycopg.errors.InsufficientPrivilege as error:
        raise Refused(f"{error.diag.message_primary}. An administrator needs CREATEROLE and CREATEDB.") from None
    except psycopg.ProgrammingError as error:
        if error.sqlstate:
            raise
        raise Refused(HOW_TO_WRITE) from None
    except psycopg.OperationalError as error:
        raise Refused(f"Cannot connect as the administrator: {error}\nCheck the URL.") from None

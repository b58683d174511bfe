"""Roles and databases. None of this needs a superuser: CREATEROLE and CREATEDB are enough."""

import re

from psycopg.sql import Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import Connection, has_role, scalar, sql, sql_file
from daybook.warehouse import schemas

ROLES = ("pipeline", "analyst", "reader")
PERSON = re.compile(r"[a-z][a-z0-9_]{0,39}")
# An analyst owns the schema of their name, and may make those that start with it and a _.
PIPELINE_SCHEMAS = ("raw", "versions", "masked", "private", "daybook", "pg", "staging", "marts", "reports", "snapshots")


def create_role(db: Connection, role: str, password: str) -> None:
    """Harmless to repeat. The server's log gets only a hash of the password."""
    if not has_role(db, role):
        db.execute(sql("create role {role}", role=Identifier(role)))
        _let_in(db, role, password)


def _let_in(db: Connection, role: str, password: str) -> None:
    verifier = db.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256").decode()
    db.execute(sql("alter role {role} login password {verifier}", role=Identifier(role), verifier=verifier))


def create_database(db: Connection, name: str, owner: str) -> None:
    """Harmless to repeat."""
    parts = {"name": Identifier(name), "owner": Identifier(owner)}
    _join(db, owner)
    if not has_database(db, name):
        db.execute(sql("create database {name} owner {owner}", **parts))
    db.execute(sql("revoke all on database {name} from public", **parts))


def has_database(db: Connection, name: str) -> bool:
    return bool(scalar(db, "select true from pg_database where datname = %s", [name]))


def _join(db: Connection, role: str) -> None:
    """Only a member of a role can make something that it owns."""
    if not scalar(db, "select pg_has_role(%s, 'usage')", [role]):
        db.execute(sql("grant {role} to current_user", role=Identifier(role)))


def grant_warehouse(db: Connection) -> None:
    """`db` is in the warehouse."""
    db.execute(sql_file(__file__, "grant_warehouse.sql"))


def add_analyst(db: Connection, name: str, password: str) -> None:
    """One who is there already gets the new password."""
    if not is_analyst(db, name):
        _require_free_name(db, name)
        _join(db, "pipeline")
        db.execute(sql_file(__file__, "add_analyst.sql", name=Identifier(name)))
    _let_in(db, name, password)


def shut_out_analyst(db: Connection, name: str) -> bool:
    """Their schema stays, with its tables. False if there is no such analyst."""
    if not is_analyst(db, name):
        return False
    _join(db, "pipeline")
    db.execute(sql("alter role {name} nologin password null", name=Identifier(name)))
    db.execute("select pg_terminate_backend(pid) from pg_stat_activity where usename = %s", [name])
    return True


def is_analyst(db: Connection, name: str) -> bool:
    """Whether `add_analyst` has made this role."""
    query = """
        select true from pg_auth_members
        join pg_roles as person on person.oid = member
        join pg_namespace on (nspname, nspowner) = (person.rolname, person.oid)
        where roleid = to_regrole('analyst') and person.rolname = %s and person.rolname <> 'pipeline'
    """
    return bool(scalar(db, query, [name]))


def _require_free_name(db: Connection, name: str) -> None:
    if not PERSON.fullmatch(name):
        raise Refused(f"{name!r} cannot be an analyst's name. Use up to 40 small letters, digits and _.")
    query = "select true from pg_namespace where nspname = %(name)s or starts_with(nspname, %(name)s || '_')"
    is_reserved = name.split("_")[0] in (*PIPELINE_SCHEMAS, schemas.ANALYTICS, schemas.CHANGES, *ROLES)
    if is_reserved or has_role(db, name) or scalar(db, query, {"name": name}):
        raise Refused(f"The warehouse has a role or a schema that is called like {name}. Choose another name.")

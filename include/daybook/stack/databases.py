"""The roles and databases of the stack's own Postgres. Every step is harmless to repeat."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, connect, has_role, scalar, sql
from daybook.stack.state import ROLES, State
from daybook.warehouse import access


def superuser(state: State, database: str = "postgres") -> Connection:
    return connect(state.database_url("postgres", database))


def create_roles(state: State, roles: tuple[str, ...] = ROLES) -> None:
    with superuser(state) as db:
        # These passwords are long and random. To stretch them would only double the time of each connection.
        db.execute("set scram_iterations = 1")
        for role in roles:
            if has_role(db, role):
                continue
            verifier = db.pgconn.encrypt_password(state.secret(role).encode(), role.encode()).decode()
            db.execute(sql("create role {role} login password {verifier}", role=Identifier(role), verifier=verifier))


def create_database(state: State, name: str, owner: str) -> None:
    with superuser(state) as db:
        if not scalar(db, "select true from pg_database where datname = %s", [name]):
            db.execute(sql("create database {name} owner {owner}", name=Identifier(name), owner=Identifier(owner)))
        db.execute(sql("revoke all on database {name} from public", name=Identifier(name)))


def has_table(state: State, database: str, table: str) -> bool:
    with superuser(state) as db:
        if not scalar(db, "select true from pg_database where datname = %s", [database]):
            return False
    with superuser(state, database) as db:
        return scalar(db, "select to_regclass(%s)", [table]) is not None


def create_warehouse(state: State) -> None:
    create_database(state, "warehouse", "pipeline")
    with superuser(state, "warehouse") as db:
        access.grant_warehouse(db)

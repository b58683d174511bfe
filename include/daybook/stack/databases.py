"""The roles and databases of the stack's own Postgres. Every step is harmless to repeat."""

from daybook.core.errors import Refused
from daybook.core.postgres import Connection, connect, scalar
from daybook.ledger import loads
from daybook.stack.state import ROLES, State
from daybook.warehouse import administration


def superuser(state: State, database: str = "postgres") -> Connection:
    return connect(state.database_url("postgres", database))


def create_roles(state: State, roles: tuple[str, ...] = ROLES) -> None:
    with superuser(state) as db, db.transaction():
        # These passwords are long and random. To stretch them would only double the time of each connection.
        db.execute("set scram_iterations = 1")
        for role in roles:
            administration.create_role(db, role, state.secret(role))


def create_database(state: State, name: str, owner: str) -> None:
    with superuser(state) as db:
        administration.create_database(db, name, owner)


def has_table(state: State, database: str, table: str) -> bool:
    with superuser(state) as db:
        if not administration.has_database(db, database):
            return False
    with superuser(state, database) as db:
        return scalar(db, "select to_regclass(%s)", [table]) is not None


def has_former_warehouse(state: State) -> bool:
    """Whether the stack's own has rows, and another has taken its place."""
    if "warehouse" not in state.connections or not has_table(state, "warehouse", "daybook.loads"):
        return False
    with superuser(state, "warehouse") as db:
        return bool(loads.last_load(db))


def drop_former_warehouse(state: State) -> None:
    if not has_former_warehouse(state):
        raise Refused("The stack's own warehouse is in use, or has no rows. Nothing was dropped.")
    with superuser(state) as db:
        db.execute("drop database warehouse with (force)")


def create_warehouse(state: State) -> None:
    create_database(state, "warehouse", "pipeline")
    with superuser(state, "warehouse") as db:
        administration.grant_warehouse(db)

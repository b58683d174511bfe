"""Airflow's logins for people, so that it records who did what."""

import getpass
import hmac
import os
from hashlib import sha256

from daybook.core.errors import Refused
from daybook.operations.airflow_api import Airflow, WrongLogin

SHARED = "admin"
USERS = "/auth/fab/v1"


def as_this_person() -> Airflow:
    """Whoever has the login `admin` acts under one that is called like their account, and is made on first use."""
    given = Airflow()
    name = getpass.getuser()
    if given.user != SHARED or name == SHARED:
        return given
    password = hmac.new(os.environ["DAYBOOK_AIRFLOW_PASSWORD"].encode(), name.encode(), sha256).hexdigest()
    own = Airflow(login=(name, password))
    try:
        own.log_in()
    except WrongLogin:
        save(given, name, password, ["Admin"], "shell")
    return own


def save(airflow: Airflow, name: str, password: str, roles: list[str], kind: str) -> None:
    """Make a login, or set its password and roles. One of another `kind` is somebody else's."""
    body = {"password": password, "roles": [{"name": role} for role in roles]}
    # A run is recorded under the first and the last name, of which neither may be empty.
    person = {"username": name, "first_name": name, "last_name": " ", "email": _email(name, kind)}
    found = airflow.call("GET", "users", name, api=USERS)
    if not found:
        airflow.call("POST", "users", body=person | body, api=USERS)
    elif found["email"] == person["email"]:
        airflow.call("PATCH", "users", name, body=body, api=USERS, update_mask="password,roles")
    else:
        raise Refused(
            f"Airflow has another login called {name}. If it is yours, set DAYBOOK_AIRFLOW_USER and"
            " DAYBOOK_AIRFLOW_PASSWORD to it. For an analyst, choose another name."
        )


def _email(name: str, kind: str) -> str:
    return f"{name}@{kind}.localhost"


def roles_of(airflow: Airflow, name: str) -> list[str]:
    found = airflow.call("GET", "users", name, api=USERS)
    return [role["name"] for role in found["roles"]] if found else []


def remove(airflow: Airflow, name: str, kind: str) -> bool:
    """Runs keep the name. False if there is no such login of that kind."""
    found = airflow.call("GET", "users", name, api=USERS)
    if not found or found["email"] != _email(name, kind):
        return False
    airflow.call("DELETE", "users", name, api=USERS)
    return True

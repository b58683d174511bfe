"""An analyst's own logins, and the shell that uses them."""

import json
import os
import shlex
from pathlib import Path
from secrets import token_hex

from daybook.core.errors import Refused
from daybook.core.settings import VARIABLES, Settings, state_dir
from daybook.operations import logins
from daybook.stack import databases, outside, shell
from daybook.stack.environment import QUIET, analyst_environment
from daybook.stack.state import State, write_private
from daybook.transform import dbt
from daybook.warehouse import administration

# The settings that decide what a model gives. Others may hold secrets.
SHARED_SETTINGS = ("environment", "start_date", "timezone", "publish")
LAST_LINES = """\
# The commands and dbt's paths, for the checkout that this is sourced in.
eval "$(PATH="$PWD/.daybook/venv/bin:$PATH:"{commands} daybook analyst shell)"
"""


def add(state: State, name: str, administrator: str | None, is_operator: bool | None) -> Path:
    """Returns the file to hand over. One who is there already gets new passwords, and by default keeps their roles."""
    airflow = logins.as_this_person()
    if is_operator is None:
        is_operator = "Operator" in logins.roles_of(airflow, name)
    password = token_hex(32)
    airflow_password = token_hex(12)
    shared_url = os.environ["DAYBOOK_ANALYST_URL"]
    with outside.administrator(*_administrator(state, administrator)) as db, db.transaction():
        administration.add_analyst(db, name, password)
        logins.save(airflow, name, airflow_password, ["Viewer", "Operator"] if is_operator else ["Viewer"], "analyst")
    variables = {
        "DAYBOOK_ANALYST_URL": outside.login_url(shared_url, name, password),
        "DAYBOOK_AIRFLOW_URL": airflow.url,
        "DAYBOOK_AIRFLOW_USER": name,
        "DAYBOOK_AIRFLOW_PASSWORD": airflow_password,
        "DAYBOOK_DEFAULTS": json.dumps(state.defaults),
        **{VARIABLES[each]: value for each, value in state.overrides.items() if each in SHARED_SETTINGS},
    }
    write_private(
        _file(name), shell.exports(variables) + LAST_LINES.format(commands=shlex.quote(str(shell.PYTHON.parent)))
    )
    return _file(name)


def remove(state: State, name: str, administrator: str | None) -> None:
    """Also from the stack's own Postgres, if they were added before the warehouse moved."""
    servers = [_administrator(state, administrator)]
    if administrator and databases.has_former_warehouse(state):
        servers.append((state.database_url("postgres", "warehouse"), "warehouse"))
    was_known = logins.remove(logins.as_this_person(), name, "analyst")
    for server in servers:
        with outside.administrator(*server) as db:
            was_known |= administration.shut_out_analyst(db, name)
    if not was_known:
        raise Refused(f"There is no analyst called {name}.")
    _file(name).unlink(missing_ok=True)


def shell_script(settings: Settings, url: str) -> str:
    """All that follows from an analyst's login and checkout."""
    own = state_dir() / "analyst"
    variables = {
        **QUIET,
        **analyst_environment(settings, url),
        "DAYBOOK_HOME": str(settings.home),
        "PYTHONPATH": str(settings.home),
        # `dbt` fetches production's manifest into it.
        "DBT_STATE": str(own / dbt.FETCHED),
    }
    return shell.with_commands(variables, own / "bin")


def _file(name: str) -> Path:
    return state_dir() / "analysts" / f"{name}.env"


def _administrator(state: State, url: str | None) -> tuple[str, str]:
    """A login, and the warehouse's database."""
    database = dbt.login_environment(os.environ["DAYBOOK_ANALYST_URL"])["DBT_DATABASE"]
    if "analyst" in state.connections and not url:
        raise Refused("The warehouse is on a server of your own. Give its administrator's login with --admin URL.")
    return url or state.database_url("postgres", database), database

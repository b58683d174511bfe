"""Migrates Airflow's database, and creates its pools and its logins. Takes their passwords as JSON on its input."""

import contextlib
import json
import sys

from daybook.orchestration import airflow_tables
from daybook.orchestration.airflow_internals import run_command
from daybook.orchestration.connections import open_site

POOLS = {
    "source_reads": (2, "Tasks that read a source database."),
    "warehouse": (1, "Tasks that take the warehouse's lock. One slot keeps those that would wait off the workers."),
}
# Viewer reads. Operator may also clear tasks, and trigger the DAGs whose contract names it.
USERS = {"admin": ["Admin"], "operator": ["Viewer", "Operator"], "viewer": ["Viewer"]}


def prepare(passwords: dict[str, str]) -> None:
    run_command("db", "migrate")
    airflow_tables.give_assets_their_names_as_uris(open_site())
    for name, (slots, description) in POOLS.items():
        run_command("pools", "set", name, str(slots), description)
    run_command("roles", "create", "Operator")
    run_command("roles", "add-perms", "Operator", "--action", "can_edit", "--resource", "Task Instances", "DAG Runs")
    # Airflow's menu is built from the list of plugins.
    run_command("roles", "add-perms", "Viewer", "--action", "can_read", "--resource", "Plugins")
    for user, password in passwords.items():
        first_role, *more_roles = USERS[user]
        person = [f"--username={user}", f"--firstname={user}", "--lastname=", f"--email={user}@localhost"]
        run_command("users", "create", *person, f"--role={first_role}", f"--password={password}")
        for role in more_roles:
            with contextlib.suppress(SystemExit):  # the user has it already
                run_command("users", "add-role", f"--username={user}", f"--role={role}")


if __name__ == "__main__":
    prepare(json.load(sys.stdin))

"""Migrates Airflow's database, and creates its pools and its logins. One process, because each import takes seconds."""

import contextlib

from airflow.cli.cli_parser import get_parser

from daybook.stack.state import State

POOLS = {
    "source_reads": (2, "Tasks that read a source database."),
    "warehouse": (1, "Tasks that take the warehouse's lock. One slot keeps those that would wait off the workers."),
}
# Viewer reads. Operator may also clear tasks, and trigger the DAGs whose contract names it.
USERS = {"admin": ["Admin"], "operator": ["Viewer", "Operator"], "viewer": ["Viewer"]}


def airflow(*arguments: str) -> None:
    parsed = get_parser().parse_args(arguments)
    parsed.func(parsed)


if __name__ == "__main__":
    airflow("db", "migrate")
    for name, (slots, description) in POOLS.items():
        airflow("pools", "set", name, str(slots), description)
    airflow("roles", "create", "Operator")
    airflow("roles", "add-perms", "Operator", "--action", "can_edit", "--resource", "Task Instances", "DAG Runs")
    for user, (role, *more_roles) in USERS.items():
        person = [f"--username={user}", f"--firstname={user}", "--lastname=", f"--email={user}@localhost"]
        airflow("users", "create", *person, f"--role={role}", f"--password={State.load().password(user)}")
        for role in more_roles:
            with contextlib.suppress(SystemExit):  # the user has it already
                airflow("users", "add-role", f"--username={user}", f"--role={role}")

"""Migrates Airflow's database, and creates its pools and its login. One process, because each import takes seconds."""

import os

from airflow.cli.cli_parser import get_parser

from daybook.pools import POOLS


def airflow(*arguments: str) -> None:
    parsed = get_parser().parse_args(arguments)
    parsed.func(parsed)


if __name__ == "__main__":
    airflow("db", "migrate")
    for name, (slots, description) in POOLS.items():
        airflow("pools", "set", name, str(slots), description)
    user = os.environ["DAYBOOK_AIRFLOW_USER"]
    person = [f"--username={user}", f"--firstname={user}", "--lastname=", f"--email={user}@localhost"]
    airflow("users", "create", *person, "--role=Admin", f"--password={os.environ['DAYBOOK_AIRFLOW_PASSWORD']}")

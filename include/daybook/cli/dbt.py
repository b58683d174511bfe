"""The analyst's `dbt`: dbt itself, with yesterday as `run_date` and `end_date` unless the call gives them."""

import argparse
import json
import os
import sys
from datetime import UTC, datetime
from pathlib import Path

import yaml

from daybook.cli.support.login import analyst_url
from daybook.cli.support.output import run_command
from daybook.core.days import last_ended
from daybook.core.errors import Refused
from daybook.core.postgres import connect
from daybook.core.settings import load_settings
from daybook.ledger import deployed
from daybook.transform.dbt import FETCHED

# These read the project, and take `--vars`.
COMMANDS = {
    "build",
    "compile",
    "docs",
    "list",
    "ls",
    "parse",
    "run",
    "run-operation",
    "seed",
    "show",
    "snapshot",
    "test",
}


def with_days(arguments: list[str]) -> list[str]:
    if COMMANDS.isdisjoint(arguments) or "--help" in arguments:
        return arguments
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--vars", default="{}")
    given, others = parser.parse_known_args(arguments)
    try:
        variables = dict(yaml.safe_load(given.vars) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise Refused("--vars must be a YAML mapping, such as '{run_date: 2026-03-01}'.") from None
    variables.setdefault("run_date", str(last_ended(load_settings(), datetime.now(UTC))))
    variables.setdefault("end_date", variables["run_date"])
    return [*others, "--vars", json.dumps(variables, default=str)]


def fetch_manifest(folder: Path) -> None:
    """Production's, from the warehouse, for `--defer`. Before its first build there is nothing to defer to."""
    with connect(analyst_url()) as db:
        production = deployed.read(db)
    if not production:
        os.environ.update(DBT_DEFER="false", DBT_STATE="")
        return
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "manifest.json").write_bytes(production.manifest)


def main() -> None:
    state = Path(os.environ.get("DBT_STATE", ""))
    if state.name == FETCHED and not COMMANDS.isdisjoint(sys.argv):
        fetch_manifest(state)
    dbt = str(Path(sys.executable).with_name("dbt"))
    os.execv(dbt, [dbt, *with_days(sys.argv[1:])])


if __name__ == "__main__":
    run_command(main)

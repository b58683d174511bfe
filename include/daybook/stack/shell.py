"""Files for a shell to source, which point `airflow`, `dbt` and `daybook` at a stack."""

import shlex
import sys
from pathlib import Path

from daybook.core.settings import state_dir
from daybook.stack.state import write_private

PYTHON = Path(sys.executable)
MODULE = f"exec {shlex.quote(str(PYTHON))} -m daybook.cli"
BACKFILL = f'[ "$1 $2" = "dags backfill" ] && shift 2 && {MODULE}.backfill "$@"'
# An `airflow` that still knows `dags backfill`, and a `dbt` that has a run_date.
WRAPPERS = {
    "airflow": f'{BACKFILL}\nexec {shlex.quote(str(PYTHON.with_name("airflow")))} "$@"',
    "dbt": f'{MODULE}.dbt "$@"',
}


def exports(variables: dict[str, str]) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def write_shell_files(variables: dict[str, str], *tools: Path) -> None:
    write_private(state_dir() / "env.sh", with_commands(variables, state_dir() / "bin", *tools))


def with_commands(variables: dict[str, str], wrappers: Path, *tools: Path) -> str:
    """Write the wrappers to that folder. Returns a script that sets these variables, and puts the commands on PATH."""
    for name, script in WRAPPERS.items():
        write_private(wrappers / name, f"#!/bin/sh\n{script}\n")
        (wrappers / name).chmod(0o755)
    first = [shlex.quote(str(folder)) for folder in (wrappers, PYTHON.parent)]
    last = [shlex.quote(str(folder)) for folder in tools]
    path = ":".join([*first, '"$PATH"', *last])
    modules = shlex.quote(variables["PYTHONPATH"]) + '"${PYTHONPATH:+:$PYTHONPATH}"'
    others = {name: value for name, value in variables.items() if name != "PYTHONPATH"}
    return f"{exports(others)}export PYTHONPATH={modules}\nexport PATH={path}\n"

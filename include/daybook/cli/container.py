"""The entry point of the image: the steps of `daybook up` one at a time, or any command in the stack's environment."""

import os
import sys
from pathlib import Path

from daybook.cli.support.first_run import first_run
from daybook.cli.support.output import run_command, step
from daybook.core.errors import FAILED, OK
from daybook.orchestration.connections import open_site
from daybook.stack import bootstrap, programs, services
from daybook.stack.environment import environment
from daybook.stack.state import State


def main(command: str, *arguments: str) -> int:
    state = _load_state()
    settings = state.remember({"0": False, "1": True}.get(os.environ.get("DEMO", "")))
    variables = environment(state, settings)
    os.environ.update(variables)

    if command == "init":
        state.save()
        _write_keys(state, Path(os.environ["STACK_KEYS"]))
        return OK
    if command == "bootstrap":
        bootstrap.prepare(state, settings, step)
        return OK
    if command == "first-run":
        # A container's output is a log, where no password belongs.
        return first_run(open_site(settings), state.demo, password="$DAYBOOK_AIRFLOW_PASSWORD")
    if command == "healthy":
        asked = [service for service in services.airflow(state, variables) if service.name in arguments]
        return OK if all(service.is_healthy() for service in asked) else FAILED
    return os.execvp(command, [command, *arguments])


def _load_state() -> State:
    state = State.load()
    for entry in os.environ["STACK_ADDRESSES"].split():
        name, address = entry.split("=")
        host, port = address.split(":")
        state.hosts[name] = host
        state.ports[name] = int(port)
    return state


def _write_keys(state: State, folder: Path) -> None:
    """The other images run under user ids of their own, so their secrets have a volume of their own."""
    (folder / "postgres").write_text(state.secret("postgres"))
    (folder / "valkey.conf").write_text(f"requirepass {state.secret('broker')}\nsave ''\n")
    programs.write_s3_identity(folder / "s3.json", state)
    (folder / "s3.json").chmod(0o644)


if __name__ == "__main__":
    run_command(lambda: main(*sys.argv[1:]))

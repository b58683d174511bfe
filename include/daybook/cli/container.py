"""The entry point of the image: the steps of `daybook up` one at a time, or any command in the stack's environment."""

import os
import sys
from pathlib import Path

from daybook.cli.support.output import run_command, step
from daybook.core.errors import OK, Refused
from daybook.core.settings import Settings, home
from daybook.orchestration.connections import open_site
from daybook.stack import seaweed
from daybook.stack.environment import environment
from daybook.stack.state import State

# SeaweedFS looks for its configuration here, so every container has the volume `keys` at this path.
KEYS = Path("/etc/seaweedfs")
PROJECT = ("daybook.yml", "dags", "dbt_project", "include")
UNUSED = {"target", "logs", "__pycache__", ".user.yml"}


def main(command: str, *arguments: str) -> int:
    is_first_step = command in ("init", "state")
    if is_first_step:
        _require_readable_project()
    state = _load_state()
    settings = state.remember({"0": False, "1": True}.get(os.environ.get("DEMO", "")))
    os.environ.update(environment(state, settings))

    if is_first_step:
        _save(state)
        if command == "state":
            print(State.path().read_text())
    elif command == "password":
        print(state.password("admin"))
    elif command == "bootstrap":
        _bootstrap(state, settings)
    elif command == "first-run":
        return _first_run(state, settings)
    else:
        os.execvp(command, [command, *arguments])
    return OK


def _load_state() -> State:
    state = State.load()
    for entry in os.environ["STACK_ADDRESSES"].split():
        name, address = entry.split("=")
        host, port = address.split(":")
        state.hosts[name] = host
        state.ports[name] = int(port)
    return state


def _require_readable_project() -> None:
    """The containers run as a user of their own, for whom a private folder would look empty."""
    remedy = f"chmod a+rx . && chmod -R a+rX {' '.join(PROJECT)}"
    if not os.access(home(), os.R_OK | os.X_OK):
        raise Refused(f"The containers cannot read the project's folder. Run:  {remedy}")
    for part in (home() / name for name in PROJECT):
        for path in (part, *part.rglob("*")):
            if UNUSED.isdisjoint(path.parts) and path.exists() and not os.access(path, os.R_OK):
                raise Refused(f"The containers cannot read {path.relative_to(home())}. Run:  {remedy}")


def _save(state: State) -> None:
    """The other images run under user ids of their own, so their secrets have a volume of their own."""
    state.save()
    (KEYS / "postgres").write_text(state.secret("postgres"))
    (KEYS / "valkey.conf").write_text(f"requirepass {state.secret('broker')}\nsave ''\n")
    for file in seaweed.write_keys(state, KEYS):
        file.chmod(0o644)


def _bootstrap(state: State, settings: Settings) -> None:
    from daybook.stack import bootstrap

    bootstrap.prepare(state, settings, step)


def _first_run(state: State, settings: Settings) -> int:
    from daybook.cli.support.first_run import first_run

    # A container's output is a log, where no password belongs.
    hints = {"password": "$(docker compose run --rm init password)", "shell": "make up STACK=compose"}
    return first_run(open_site(settings), state.demo, **hints)


if __name__ == "__main__":
    run_command(lambda: main(*sys.argv[1:]))

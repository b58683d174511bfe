"""The entry point of the image: the steps of `daybook up` one at a time, or any command in the stack's environment."""

import os
import sys
from pathlib import Path

from daybook.cli.output import run_command, step
from daybook.connections import open_site
from daybook.stack import local, programs, services
from daybook.stack.environment import environment
from daybook.stack.state import State


def main(command: str, *arguments: str) -> int:
    state = State.load()
    for name, address in (each.split("=") for each in os.environ["STACK_ADDRESSES"].split()):
        state.hosts[name], port = address.split(":")
        state.ports[name] = int(port)
    settings = state.remember({"0": False, "1": True}.get(os.environ.get("DEMO", "")))
    variables = environment(state, settings)
    local.adopt(variables)

    if command == "init":
        state.save()
        # These images run under user ids of their own, so their secrets have a volume of their own.
        keys = Path(os.environ["STACK_KEYS"])
        (keys / "postgres").write_text(state.secret("postgres"))
        (keys / "valkey.conf").write_text(f"requirepass {state.secret('broker')}\nsave ''\n")
        programs.write_s3_identity(keys / "s3.json", state)
        (keys / "s3.json").chmod(0o644)
    elif command == "bootstrap":
        local.prepare(state, settings, step)
    elif command == "first-run":
        from daybook.cli.stack import first_run

        return first_run(open_site(settings), state.demo)
    elif command == "healthy":
        return int(not all(each.is_healthy() for each in services.airflow(state, variables) if each.name in arguments))
    else:
        os.execvp(command, [command, *arguments])
    return 0


if __name__ == "__main__":
    run_command(lambda: main(*sys.argv[1:]))

"""Starts the stack under Docker Compose, and points this machine's `airflow`, `dbt` and `daybook` at it."""

import json
import os
import subprocess

from daybook.core.errors import DaybookError
from daybook.core.settings import home, state_dir
from daybook.orchestration.connections import open_site
from daybook.stack import bootstrap
from daybook.stack.environment import environment, write_shell_files
from daybook.stack.state import State

# For each of the state's addresses, the service and its port inside the container.
PUBLISHED = {"postgres": ("postgres", "5432"), "s3": ("s3", "8333"), "airflow": ("api-server", "8080")}


def start(demo: bool | None) -> State:
    os.environ["DEMO"] = {None: "", True: "1", False: "0"}[demo]
    _compose("up", "--build", "--detach", "--remove-orphans")
    _compose("logs", "--follow", "--no-log-prefix", "first-run")
    state = read_state()
    settings = state.remember(demo)
    variables = environment(state, settings)
    write_shell_files(variables)
    os.environ.update(variables)
    bootstrap.document_models(open_site(settings))
    return state


def stop() -> None:
    _compose("down")


def is_in_use() -> bool:
    """Under Compose the state is in a volume, and this machine has only env.sh."""
    return (state_dir() / "env.sh").exists() and not State.path().exists()


def read_state() -> State:
    """The running stack's state, with the addresses that this machine reaches it at."""
    state = State(**json.loads(_ask("exec", "-T", "scheduler", "cat", "/state/state.json")))
    state.hosts = {}
    for name, (service, port) in PUBLISHED.items():
        state.ports[name] = int(_ask("port", service, port).rpartition(":")[2])
    return state


def _ask(*arguments: str) -> str:
    return _compose(*arguments, output=subprocess.PIPE).stdout


def _compose(*arguments: str, output: int | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(["docker", "compose", *arguments], cwd=home(), check=True, text=True, stdout=output)
    except (OSError, subprocess.CalledProcessError) as error:
        raise DaybookError(f"Docker Compose failed: {error}\nSee `docker compose logs`.") from None

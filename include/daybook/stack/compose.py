"""Starts the stack under Docker Compose, and points this machine's `airflow`, `dbt` and `daybook` at it."""

import json
import os
import subprocess

from daybook.connections import open_site
from daybook.errors import DaybookError
from daybook.settings import home, state_dir
from daybook.stack import bootstrap, local
from daybook.stack.environment import environment, write_shell_files
from daybook.stack.state import State

PUBLISHED = {"postgres": ("postgres", "5432"), "s3": ("s3", "8333"), "airflow": ("api-server", "8080")}


def compose(*arguments: str, capture: bool = False) -> str:
    try:
        output = subprocess.PIPE if capture else None
        return (
            subprocess.run(["docker", "compose", *arguments], cwd=home(), check=True, text=True, stdout=output).stdout
            or ""
        )
    except (OSError, subprocess.CalledProcessError) as error:
        raise DaybookError(f"Docker Compose failed: {error}\nSee `docker compose logs`.") from None


def start(demo: bool | None) -> State:
    os.environ["DEMO"] = {None: "", True: "1", False: "0"}[demo]
    compose("up", "--build", "--detach")
    compose("logs", "--follow", "--no-log-prefix", "first-run")
    state = State(**json.loads(compose("exec", "-T", "scheduler", "cat", "/state/state.json", capture=True)))
    state.hosts = {}
    state.ports |= {
        name: int(compose("port", *where, capture=True).rpartition(":")[2]) for name, where in PUBLISHED.items()
    }
    settings = state.remember(demo)
    variables = environment(state, settings)
    state_dir().mkdir(exist_ok=True)
    write_shell_files(variables)
    local.adopt(variables)
    bootstrap.document_models(open_site(settings))
    return state

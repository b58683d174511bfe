"""Starts the stack under Docker Compose, and points this machine's `airflow`, `dbt` and `daybook` at it."""

import json
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from daybook.core.errors import DaybookError, Refused
from daybook.core.settings import home, state_dir
from daybook.orchestration.connections import open_site
from daybook.stack import bootstrap
from daybook.stack.environment import environment
from daybook.stack.shell import write_shell_files
from daybook.stack.state import OUTSIDE, State
from daybook.transform import dbt

# For each of the state's addresses, the service and its port inside the container.
PUBLISHED = {"postgres": ("postgres", "5432"), "s3": ("s3", "8333"), "airflow": ("api-server", "8080")}
READ_STATE = ["cat", "/state/state.json"]
STOPPED = "stopped"
CELERY = ["broker", "worker"]


def start(demo: bool | None) -> State:
    if not (home() / "docker-compose.yml").exists():
        raise Refused(
            "Compose needs a clone of Daybook, which has its Dockerfile. Start this project without --compose."
        )
    os.environ["DEMO"] = {None: "", True: "1", False: "0"}[demo]
    _compose("build")
    # Only `init` is given the Connections, which the state then remembers.
    connections = [f"--env={name}" for name in os.environ if name.startswith(OUTSIDE)]
    state = State(**json.loads(_ask("run", "--rm", "-T", *connections, "init", "state")))
    settings = state.remember(demo)
    os.environ["STACK_VERSION"] = state.digest()
    # This machine takes the first run itself, to show its progress.
    up = ["up", "--detach", "--wait", "--remove-orphans", "--scale=first-run=0"]
    if settings.executor == "celery":
        _compose("--profile=celery", *up, f"--scale=worker={settings.workers}")
    else:
        _ask("--profile=celery", "rm", "--stop", "--force", *CELERY)
        _compose(*up)
    state = read_state()
    # Production's manifest is in a volume.
    variables = environment(state, settings) | {"DBT_STATE": str(state_dir() / dbt.FETCHED)}
    write_shell_files(variables)
    _marker().write_text("")
    os.environ.update(variables)
    bootstrap.document_models(open_site(settings))
    return state


def stop() -> None:
    _compose("--profile=celery", "down")
    if is_in_use():
        _marker().write_text(STOPPED)


def is_in_use() -> bool:
    """From `start` until a local stack is started, the project's data is in this one, whether it runs or not."""
    return _marker().exists()


def is_started() -> bool:
    """From `start` until `stop`, and whenever its containers run, `up` and `down` mean this stack."""
    with suppress(DaybookError):
        return is_in_use() and (_marker().read_text() != STOPPED or bool(_ask("ps", "--quiet").strip()))
    return False


def give_way_to_local() -> None:
    _marker().unlink(missing_ok=True)


def _marker() -> Path:
    return state_dir() / "under-compose"


def read_state() -> State:
    """The running stack's state, with the addresses that this machine reaches it at."""
    state = State(**json.loads(run_in("scheduler", READ_STATE)))
    state.hosts = {}
    for name, (service, port) in PUBLISHED.items():
        state.ports[name] = int(_ask("port", service, port).rpartition(":")[2])
    return state


def current_state() -> State:
    """Of this project's stack, whichever way it runs."""
    return read_state() if is_in_use() else State.load()


def run_in(service: str, command: list[str], given: str = "") -> str:
    """`given` is its input. Returns its output."""
    return _ask("exec", "-T", service, *command, given=given)


def _ask(*arguments: str, given: str = "") -> str:
    return _compose(*arguments, given=given, output=subprocess.PIPE).stdout


def _compose(*arguments: str, given: str = "", output: int | None = None) -> subprocess.CompletedProcess[str]:
    command = ["docker", "compose", *arguments]
    try:
        return subprocess.run(command, cwd=home(), check=True, text=True, input=given, stdout=output)
    except FileNotFoundError:
        raise Refused("There is no `docker` on PATH. Install Docker, or leave out STACK=compose.") from None
    except subprocess.CalledProcessError as error:
        raise DaybookError(f"Docker Compose failed: {error}\nSee `docker compose logs bootstrap`.") from None

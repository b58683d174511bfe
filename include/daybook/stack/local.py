"""Starts and stops the stack as local processes."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from daybook.core import extras
from daybook.core.errors import Refused
from daybook.core.settings import Settings, state_dir
from daybook.stack import bootstrap, demo, programs, seaweed, services
from daybook.stack.bootstrap import Step
from daybook.stack.environment import environment, local_s3
from daybook.stack.shell import write_shell_files
from daybook.stack.state import State
from daybook.stack.supervisor import Supervisor

STORAGE = ["postgres", "s3", "broker"]


@contextmanager
def exclusively() -> Iterator[None]:
    """One `up` or `down` at a time."""
    state_dir().mkdir(parents=True, exist_ok=True)
    with (state_dir() / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def start(state: State, settings: Settings, step: Step) -> None:
    variables = start_storage(state, settings, step)
    supervisor = Supervisor(state)
    if not bootstrap.is_prepared(state):
        # What is running has imported the old code, and must not meet a migrated ledger.
        supervisor.keep_only(STORAGE)
    bootstrap.prepare(state, settings, step)

    with step("Start Airflow"):
        wanted = services.airflow(state, variables)
        if settings.executor == "celery":
            wanted += [services.worker(number + 1, variables) for number in range(settings.workers)]
        if state.demo and demo.active_demo(settings.home):
            wanted.append(services.demo(variables))
        supervisor.keep_only(STORAGE + [service.name for service in wanted])
        supervisor.run(wanted)
        supervisor.wait(wanted)


def start_storage(state: State, settings: Settings, step: Step) -> dict[str, str]:
    """Start Postgres and S3, and point this process at them. Returns the stack's environment."""
    extras.require("local")
    if settings.executor == "celery":
        extras.require("celery")
    supervisor = Supervisor(state)
    folder = programs.services_dir(state)
    _require_secrets(folder)
    has_broker = settings.executor == "celery"
    with step("Install Postgres and SeaweedFS"):
        binaries = programs.install(folder, [*programs.PACKAGES, programs.BROKER] if has_broker else programs.PACKAGES)

    with step("Start Postgres and S3"):
        _forget_local_s3(state)
        is_running = supervisor.is_running()
        if not is_running:
            supervisor.stop()
            state.pick_ports()
        variables = environment(state, settings)
        storage = [services.postgres(state, binaries, folder / "postgres"), services.s3(state, binaries, folder / "s3")]
        if has_broker:
            storage.append(services.broker(state, binaries))
        state.save()
        write_shell_files(variables, binaries)
        seaweed.write_keys(state, state_dir() / "keys")
        (folder / "s3").mkdir(exist_ok=True)
        (folder / "s3").chmod(0o700)
        if not is_running:
            _lay_out_data(state, binaries, folder)
            supervisor.start()
        supervisor.run(storage)
        supervisor.wait(storage)
    os.environ.update(variables)
    return variables


def is_running() -> bool:
    state = State.load()
    return bool(state.ports) and Supervisor(state).is_running()


def stop() -> None:
    state = State.load()
    if state.ports:
        Supervisor(state).stop()


def _require_secrets(folder: Path) -> None:
    if (folder / "postgres").exists() and not (State.path().exists() or State.spare_path().exists()):
        raise Refused(
            f"{State.path()} is gone, and with it the passwords of the Postgres in {folder}. Put it back.\n"
            f"Or move {folder / 'postgres'} away, set start_date and timezone in daybook.yml as they were, and run:"
            "  daybook up --no-demo && daybook restore"
        )


def _forget_local_s3(state: State) -> None:
    """A shell that has sourced env.sh holds the local S3's keys, which would hide an IAM role."""
    if not state.ports:
        return
    for name, value in local_s3(state).items():
        if os.environ.get(name) == value:
            del os.environ[name]


def _lay_out_data(state: State, binaries: Path, folder: Path) -> None:
    programs.create_cluster(binaries, folder / "postgres", state.secret("postgres"))
    # SeaweedFS's election log, m<port>, remembers ports, and holds nothing that its volumes do not.
    for election_log in (folder / "s3").glob("m[0-9]*/"):
        shutil.rmtree(election_log)

"""Starts and stops the stack as local processes."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from importlib.metadata import version

from daybook.connections import open_site
from daybook.settings import Settings, state_dir
from daybook.stack import bootstrap, programs, services
from daybook.stack.environment import environment, local_s3, write_shell_files
from daybook.stack.state import State
from daybook.stack.supervisor import Supervisor

Step = Callable[[str], AbstractContextManager[object]]


@contextmanager
def exclusively() -> Iterator[None]:
    """One `up` or `down` at a time."""
    state_dir().mkdir(parents=True, exist_ok=True)
    with (state_dir() / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def start_storage(state: State, settings: Settings, step: Step) -> dict[str, str]:
    """Start Postgres and S3, and point this process at them. Returns the stack's environment."""
    supervisor, folder = Supervisor(state), programs.services_dir(state)
    with step("Install Postgres and SeaweedFS"):
        binaries = programs.install(folder, programs.PACKAGES + ["valkey-server"] * (settings.executor == "celery"))
    with step("Start Postgres and S3"):
        # A shell that has sourced env.sh holds the local S3's keys, which would hide an IAM role.
        for name, _ in local_s3(state).items() & os.environ.items() if state.ports else ():
            del os.environ[name]
        is_running = supervisor.is_running()
        if not is_running:
            supervisor.stop()
            state.pick_ports()
            # SeaweedFS's election log, m<port>, remembers ports, and holds nothing that its volumes do not.
            for election_log in (folder / "s3").glob("m[0-9]*/"):
                shutil.rmtree(election_log)
        variables = environment(state, settings)
        storage = [services.postgres(state, binaries, folder / "postgres"), services.s3(state, binaries, folder / "s3")]
        if settings.executor == "celery":
            storage.append(services.broker(state, binaries))
        state.save()
        write_shell_files(variables, binaries)
        if not is_running:
            programs.create_cluster(binaries, folder / "postgres", state.secret("postgres"))
            programs.write_s3_identity(state_dir() / "s3.json", state)
            (folder / "s3").mkdir(exist_ok=True)
            supervisor.start()
        supervisor.run(storage)
        supervisor.wait(storage)
    adopt(variables)
    return variables


def adopt(variables: dict[str, str]) -> None:
    """Point this process, and those that it starts, at the stack."""
    for name in [name for name, value in os.environ.items() if name.startswith("DAYBOOK_") and not value]:
        del os.environ[name]
    os.environ.update(variables)


def prepare(state: State, settings: Settings, step: Step) -> None:
    """Bring the databases, the lake and the dbt project to where Airflow can start."""
    site = open_site(settings)
    with step("Prepare the databases and the lake"):
        bootstrap.create_roles(state)
        bootstrap.create_database(state, "airflow", "airflow")
        bootstrap.create_shop(state)
        bootstrap.create_warehouse(state)
        bootstrap.prepare_warehouse(site)
        bootstrap.create_buckets(site)
    if state.demo and "shop" in site.sources:
        with step("Fill the demo shop"):
            bootstrap.fill_shop(state, settings)
    with step("Prepare Airflow and dbt"), ThreadPoolExecutor(1) as beside:
        release = f"{version('apache-airflow')} {version('daybook')}"
        migration = beside.submit(bootstrap.prepare_airflow, dict(os.environ)) if state.prepared != release else None
        bootstrap.publish_empty_tables(site)
        bootstrap.document_models(site)
        if migration:
            migration.result()
        state.prepared = release
        state.save()


def start(state: State, settings: Settings, step: Step) -> None:
    variables = start_storage(state, settings, step)
    prepare(state, settings, step)
    with step("Start Airflow"):
        supervisor, airflow = Supervisor(state), services.airflow(state, variables)
        if settings.executor == "celery":
            airflow += [services.worker(number + 1, variables) for number in range(settings.workers)]
        if state.demo:
            airflow.append(services.shop(variables))
        supervisor.run(airflow, dismiss=("worker-", "shop"))
        supervisor.wait(airflow)


def stop() -> None:
    state = State.load()
    if state.ports:
        Supervisor(state).stop()

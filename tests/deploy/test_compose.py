"""As near to Compose as a machine without a Docker engine gets: each service's own command, in its own environment."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from daybook.core.settings import VARIABLES
from daybook.stack import local, programs
from daybook.stack.state import State
from tests.support.live import Live, bare_environment
from tests.support.project import ROOT, copy_project, eventually, remove, scratch_folder

pytestmark = pytest.mark.deploy


@pytest.fixture(scope="module")
def tools():
    return programs.install(ROOT / ".daybook" / "tools", ["docker-compose", "actionlint"])


def test_the_workflow_passes_actionlint(tools):
    assert subprocess.run([tools / "actionlint", ROOT / ".github/workflows/ci.yml"], check=False).returncode == 0


def test_the_compose_services_publish_the_demo(tools, monkeypatch):
    home = scratch_folder()
    copy_project(home)
    (home / "daybook.yml").write_text((ROOT / "daybook.yml").read_text())
    (home / "keys").mkdir()
    monkeypatch.setenv("DAYBOOK_HOME", str(home))
    outside = bare_environment() | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    entrypoint = json.loads((ROOT / "Dockerfile").read_text().partition("ENTRYPOINT")[2])

    with ExitStack() as cleanup:
        cleanup.enter_context(patch.dict(os.environ))
        cleanup.callback(remove, home)
        cleanup.callback(local.stop)
        state = State.load()
        local.start_storage(state, state.remember(demo=None), lambda name: nullcontext())

        listen = {"LISTEN_ON": "127.0.0.1", "LISTEN_PORT": str(state.ports["airflow"])}
        rendered = subprocess.check_output(
            [tools / "docker-compose", "config", "--format=json"], cwd=ROOT, env=outside | listen
        )
        services = json.loads(rendered)["services"]
        assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
        assert set(VARIABLES.values()) <= services["init"]["environment"].keys()
        # What the engine would provide: the mounts, and the names of the other containers.
        places = {"/project": str(home), "/state": str(home / ".daybook"), "/keys": str(home / "keys")}
        addresses = " ".join(f"{name}={state.address(name)}" for name in ("postgres", "s3", "airflow"))

        def start(name, command=None):
            own = {
                key: places.get(value, value)
                for key, value in services[name]["environment"].items()
                if value is not None
            }
            environment = outside | own | {"STACK_ADDRESSES": addresses}
            process = subprocess.Popen(
                command or entrypoint + services[name]["command"], cwd=home, env=environment, start_new_session=True
            )
            cleanup.callback(end, process)
            return process

        for name in ("init", "bootstrap"):
            assert start(name).wait() == 0
        airflow = ("api-server", "scheduler", "dag-processor", "triggerer")
        for name in (*airflow, "demo"):
            start(name)
        for name in airflow:
            eventually(lambda name=name: start(name, services[name]["healthcheck"]["test"][1:]).wait() == 0)
        assert start("first-run").wait() == 0

        host = Live()
        cleanup.callback(remove, host.home)
        copy_project(host.home)
        shutil.copy(home / "daybook.yml", host.home)
        host.up("--compose", PATH=f"{engine_answers(host.home, home, state)}:{os.environ['PATH']}")
        assert host.read("select count(*) > 10000 from analytics.fct_orders") == [(True,)]
        assert "orders_daily" in host.sh("airflow dags list")
        assert "ERROR=0" in host.sh("dbt run --select dm_sales")
        assert "matches the source" in host.sh("daybook reconcile")


def engine_answers(folder, home, state):
    """A `docker` for services that are running already: it only gives their state and their ports."""
    names = {"postgres": "postgres", "s3": "s3", "api-server": "airflow"}
    ports = "".join(f"'port {service}') echo {state.address(name)};;\n" for service, name in names.items())
    script = f'#!/bin/sh\ncase "$2 $3" in\n{ports}exec*) cat {home}/.daybook/state.json;;\nesac\n'
    (folder / "docker").write_text(script)
    (folder / "docker").chmod(0o755)
    return folder


def end(process):
    if process.poll() is None:
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()

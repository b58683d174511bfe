"""As near to Compose as a machine without a Docker engine gets: each service's own command, in its own environment."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, nullcontext, suppress
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest

from daybook.stack import local, programs
from daybook.stack.state import State
from tests.support.live import bare_environment
from tests.support.project import ROOT, copy_project, eventually, remove, scratch_folder
from tests.support.shop import query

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
        for name in (*airflow, "shop"):
            start(name)
        for name in airflow:
            eventually(lambda name=name: start(name, services[name]["healthcheck"]["test"][1:]).wait() == 0)
        assert start("first-run").wait() == 0
        assert query(
            state.database_url("reader", "warehouse"), "select count(*) > 10000 from analytics.fct_orders"
        ) == [(True,)]


def end(process):
    if process.poll() is None:
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()

"""The whole platform, driven from a shell as its users drive it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import psycopg

from daybook.core.s3 import Store
from daybook.operations.airflow_api import Airflow
from daybook.stack.state import State
from tests.support.project import copy_project, eventually, remove, scratch_folder
from tests.support.shop import Shop, query

DAYBOOK = Path(sys.executable).with_name("daybook")
# West of UTC, so that a day taken from a UTC date would show.
SETTINGS = "start_date: 2026-03-01\ntimezone: America/New_York\nretry_seconds: 1\n"


def bare_environment():
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("DAYBOOK_", "AIRFLOW", "DBT_", "AWS_", "PYTHONPATH", "MAKE"))
    }
    return kept | {"COLUMNS": "200"}


class Live(Shop):
    def __init__(self, home=None, daybook=DAYBOOK):
        self.home, self.daybook = home or scratch_folder(), daybook

    def __enter__(self):
        copy_project(self.home)
        self.configure()
        try:
            self.up("--no-demo")
        except BaseException:
            self.__exit__()
            raise
        return self

    @contextmanager
    def disposable(self):
        """For a test that makes the project and starts it by itself."""
        try:
            yield self
        finally:
            self.__exit__()

    def __exit__(self, *_):
        self.down()
        remove(self.home)

    def configure(self, more="schedules: false\n"):
        (self.home / "daybook.yml").write_text(SETTINGS + more)

    def up(self, *flags, **variables):
        return self.start_with([self.daybook, "up", *flags], **variables)

    def start_with(self, command, **variables):
        """Run a command that starts the stack, and learn where everything is."""
        environment = bare_environment() | variables
        result = subprocess.run(command, cwd=self.home, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        self.env = dict(line.split("=", 1) for line in self.sh("env -0").split("\0") if line)
        self.shop_url = self.env.get("DAYBOOK_SHOP_URL")
        self.reader_url = self.env["DAYBOOK_READER_URL"]
        self.warehouse_url = self.env["AIRFLOW_CONN_WAREHOUSE"]
        self.metadata_url = self.env["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"].replace("+psycopg2", "")
        with patch.dict(os.environ, self.env):
            self.airflow = Airflow()
        return result.stdout

    def down(self):
        subprocess.run([self.daybook, "down"], cwd=self.home, env=bare_environment(), check=True, capture_output=True)

    def is_up(self):
        try:
            self.metadata("select 1")
        except psycopg.OperationalError:
            return False
        return True

    def start(self, command):
        return subprocess.Popen(
            ["bash", "-c", f"source .daybook/env.sh && exec {command}"],
            cwd=self.home,
            env=bare_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def sh(self, command, exit_code=0, seconds=240):
        with self.start(command) as process:
            try:
                output, _ = process.communicate(timeout=seconds)
            except subprocess.TimeoutExpired as error:
                error.add_note((error.output or b"").decode(errors="replace"))
                raise
            finally:
                process.kill()
        assert process.returncode == exit_code, output
        return output

    @property
    def state(self):
        return State(**json.loads((self.home / ".daybook" / "state.json").read_text()))

    @property
    def superuser_url(self):
        return self.state.database_url("postgres", "postgres")

    def login(self, user):
        token = httpx.post(
            f"{self.airflow.url}/auth/token", json={"username": user, "password": self.state.password(user)}
        )
        return {"Authorization": f"Bearer {token.json()['access_token']}"}

    def reparse(self, dag, has_changed):
        """Have Airflow parse the daily DAGs until `has_changed` accepts this one's task ids."""

        def is_done():
            found = self.airflow.call("GET", "dags", dag, "tasks") or {"tasks": []}
            if has_changed([task["task_id"] for task in found["tasks"]]):
                return True
            # On every look, because Airflow overlooks a change to a file that it is parsing at that moment.
            (self.home / "dags" / "daily.py").touch()
            return False

        eventually(is_done)

    def set_paused(self, dag, is_paused):
        self.airflow.set_paused(dag, is_paused)

    def store(self, url):
        return Store(url, self.env["AIRFLOW_CONN_LAKE"])

    def metadata(self, text, params=None):
        return query(self.metadata_url, text, params)

    def trigger(self, dag="orders_daily", logical_date=None, **conf):
        body = {"logical_date": logical_date, "conf": conf}
        return self.airflow.call("POST", "dags", dag, "dagRuns", body=body)["dag_run_id"]

    def wait(self, run_id, dag="orders_daily", seconds=150):
        def state():
            [(found,)] = self.metadata("select state from dag_run where dag_id = %s and run_id = %s", [dag, run_id])
            return found if found in ("success", "failed") else None

        return eventually(state, seconds)

    def settle(self):
        """Wait until no run is under way or about to be."""
        busy = (
            "select 1 from dag_run join dag using (dag_id) where state in ('queued', 'running') and not is_paused"
            " union all select 1 from asset_dag_run_queue join dag on dag_id = target_dag_id where not is_paused"
        )
        eventually(lambda: not self.metadata(busy))

"""The real Dockerfile and docker-compose.yml, on a real engine. The tests share one stack, and go in this order."""

import json
import os
import re
import shlex
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import httpx
import psycopg
import pytest

from daybook.core.settings import VARIABLES
from daybook.stack import programs
from daybook.stack.state import State
from examples.api.server import Desk
from tests.support import oracle
from tests.support.live import Live, bare_environment
from tests.support.project import ROOT, add_example, eventually, remove
from tests.support.servers import serving
from tests.support.shop import query

# An old name, which the Postgres image lacks.
ZONE = "US/Eastern"
FIRST = datetime.now(UTC).date() - timedelta(days=91)
GIGABYTE = 10**9


class Composed(Live):
    def __init__(self):
        super().__init__()
        free = State()
        free.pick_ports()
        self.ports = {f"{name.upper()}_PORT": str(free.ports[name]) for name in ("airflow", "postgres", "s3")}
        names = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
        for name in filter(None, names.split("\0")):
            if (ROOT / name).exists():
                (self.home / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(ROOT / name, self.home / name)
        (self.home / "daybook.yml").write_text(f"start_date: {FIRST}\ntimezone: {ZONE}\nschedules: false\n")
        (self.home / ".env").write_text("".join(f"{name}={port}\n" for name, port in self.ports.items()))

    def compose(self, *arguments):
        command = ["docker", "compose", *arguments]
        result = subprocess.run(command, cwd=self.home, env=bare_environment(), capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def up(self, *flags, **variables):
        return super().up("--compose", *flags, **variables)

    @property
    def state(self):
        return State(**json.loads(self.compose("exec", "-T", "scheduler", "cat", "/state/state.json")))

    def assert_matches_the_shop(self):
        """The demo trades on, so this goes by the days that no order changes on any more."""
        sales = "select business_date, sum(revenue) from analytics.dm_sales where business_date < %s group by 1"
        expected = """
            select (created_at at time zone 'America/New_York')::date as day, sum(amount) from orders
            where status <> 'cancelled' and (created_at at time zone 'America/New_York')::date < %s group by 1
        """
        until = [FIRST + timedelta(days=45)]
        assert len(self.read(sales, until)) >= 45
        assert sorted(self.read(sales, until)) == sorted(self.shop(expected, until))


@pytest.fixture(scope="module")
def stack():
    composed = Composed()
    try:
        yield composed
    finally:
        if os.environ.get("KEEP"):
            print(f"Kept in {composed.home}")
        else:
            composed.compose("--profile=celery", "down", "--volumes", "--timeout=1")
            remove(composed.home)


def test_ports_are_on_loopback_and_each_setting_is_passed_on(stack):
    services = json.loads(stack.compose("--profile=celery", "config", "--format=json"))["services"]
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
    assert set(VARIABLES.values()) <= services["init"]["environment"].keys()
    assert [name for name, each in services.items() if "build" in each] == ["init"]


def test_plain_docker_compose_publishes_the_demo_and_gives_addresses_that_work(stack):
    stack.compose("up", "--build", "--detach")
    said = stack.compose("logs", "--follow", "--no-log-prefix", "first-run")
    assert "Daybook is up" in said, said
    url = f"http://127.0.0.1:{stack.ports['AIRFLOW_PORT']}"
    assert set(re.findall(r"http://[^/\s]+", said)) == {url}
    password = stack.compose("run", "--rm", "-T", "init", "password").strip()
    assert password not in stack.compose("logs")
    assert httpx.post(f"{url}/auth/token", json={"username": "admin", "password": password}).is_success


def test_make_up_gives_the_host_its_commands(stack):
    assert stack.up().count("Daybook is up") == 1
    stack.assert_matches_the_shop()
    assert "✗" not in stack.sh("daybook doctor")
    assert "ERROR=0" in stack.sh("dbt run --select dm_sales")
    stack.sh(f"airflow dags backfill orders_daily -s {FIRST} -e {FIRST + timedelta(days=2)}")
    stack.assert_matches_the_shop()


def test_the_containers_see_a_settings_file_that_an_editor_has_replaced(stack):
    stack.sh("sed -i '$a keep_days: 91' daybook.yml")
    assert "keep_days: 91" in stack.compose("exec", "-T", "scheduler", "cat", "/project/daybook.yml")


def test_the_demo_takes_under_a_gigabyte_of_volumes(stack):
    places = {"scheduler": "/state", "postgres": "/var/lib/postgresql", "s3": "/data"}
    sizes = {
        name: int(stack.compose("exec", "-T", name, "du", "-sk", path).split()[0]) for name, path in places.items()
    }
    print(sizes)
    assert sum(sizes.values()) * 1024 < GIGABYTE


def test_the_tutorial_works_on_a_database_at_the_hosts_loopback(stack):
    superuser = State(stack.state.secrets, {"postgres": int(stack.ports["POSTGRES_PORT"])})
    query(superuser.database_url("postgres", "postgres"), "create database library")
    url = superuser.database_url("postgres", "library").replace("127.0.0.1", "localhost")
    psql = stack.home / ".daybook" / "bin" / "psql"
    if not shutil.which("psql"):
        psql.symlink_to(programs.install(ROOT / ".daybook" / "tools", programs.PACKAGES[:1]) / "psql")
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL):
        said = stack.sh(f"env LIBRARY_URL={url} DAY={FIRST} bash -ec {shlex.quote(block)}")
    assert stack.read("select * from analytics.fines_by_member order by 1") == [(1, 2, 3.5), (2, 1, 0)]
    assert "Rows: 2 → 1" in said


def test_an_api_that_listens_only_on_the_hosts_loopback_is_read(stack):
    with serving(Desk) as api:
        add_example(stack.home, "api")
        file = stack.home / "include/sources/desk.yml"
        file.write_text(file.read_text().replace("http://127.0.0.1:8765", api.url))
        (stack.home / "dags" / "daily.py").touch()
        stack.sh(f"daybook run {FIRST} --source desk")
    assert stack.warehouse("select count(*) from raw_desk.tickets") == [(Desk.tickets_a_day,)]


def test_an_erasure_reaches_the_volumes(stack):
    [(key, email)] = stack.shop("select customer_id, email from customers order by 1 limit 1")
    stack.compose("exec", "-T", "scheduler", "sh", "-c", f"echo {email} > /state/airflow/logs/a.log")
    stack.store("s3://raw").write("copy", email.encode())
    stack.store("s3://raw").delete("copy")
    stack.sh(f"daybook erase customers {key} --why test")
    assert set(stack.compose("exec", "-T", "scheduler", "cat", "/state/airflow/logs/a.log").strip()) == {"*"}
    search = f"grep -rlaF {email} /data || true"
    assert stack.compose("exec", "-T", "s3", "sh", "-c", search) == ""


def hand_to_nobody(stack):
    """The start of a command that is not root's. It may read any file, since this Python may be in root's home."""
    if os.geteuid():
        return []
    subprocess.run(["chown", "-R", "nobody", stack.home], check=True)
    user = ["--reuid=nobody", "--regid=nogroup", "--clear-groups"]
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    return ["setpriv", *user, *reading, "env", f"HOME={stack.home}", "LOGNAME=nobody"]


def test_after_down_the_demo_is_not_taken_for_a_local_one(stack):
    stack.sh("daybook down")
    assert "Docker Compose failed" in stack.sh("daybook demo remove --yes", exit_code=1)
    assert (stack.home / "include/shop").exists()
    stack.up("--compose")


def test_down_and_up_keep_the_data_also_for_a_user_who_is_not_root(stack):
    before = oracle.everything(stack.reader_url)
    stack.compose("down")
    as_user = hand_to_nobody(stack)
    # Until `daybook down`, it needs no --compose.
    stack.start_with([*as_user, stack.daybook, "up"])
    assert oracle.everything(stack.reader_url) == before
    stack.sh(shlex.join([*as_user, "daybook", "run", str(FIRST), "--source=shop", "--reextract"]))
    assert "ERROR=0" in stack.sh(shlex.join([*as_user, "dbt", "run", "--select=dm_sales"]))


def test_a_backfill_on_celery_workers_survives_the_death_of_one(stack):
    settings = "executor: celery\nairflow: {scheduler.task_instance_heartbeat_timeout: 20}\n"
    (stack.home / "daybook.yml").write_text((stack.home / "daybook.yml").read_text() + settings)
    stack.up()
    workers = stack.compose("--profile=celery", "ps", "--quiet", "worker").split()
    assert len(workers) == 2
    eventually(lambda: stack.compose("--profile=celery", "logs", "worker").count("ready.") == 2)
    stack.shop("update orders set amount = amount + 1 where order_id = (select min(order_id) from orders)")
    days = f"-s {FIRST} -e {FIRST + timedelta(days=1)} --reset-dagruns --conf '{{\"reextract\": true}}'"
    with stack.start(f"airflow dags backfill orders_daily {days}") as backfill:
        with psycopg.connect(stack.warehouse_url) as obstacle:
            obstacle.execute("lock marts.dm_sales in share mode")
            eventually(lambda: stack.warehouse("select 1 from pg_locks where not granted"), seconds=300)
            [(host,)] = stack.metadata(
                "select hostname from task_instance where task_id = 'transform' and state = 'running'"
            )
            [victim] = [worker for worker in workers if worker.startswith(host)]
            subprocess.run(["docker", "kill", victim], check=True)
        assert backfill.wait(600) == 0, backfill.stdout.read()
    stack.assert_matches_the_shop()

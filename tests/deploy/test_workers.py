"""CeleryExecutor, with two workers that share no folder."""

import psutil
import psycopg
import pytest

from tests.support import oracle
from tests.support.live import Live
from tests.support.project import eventually

pytestmark = pytest.mark.deploy


class Celery(Live):
    def configure(self):
        super().configure(
            "schedules: false\nexecutor: celery\nairflow: {scheduler.task_instance_heartbeat_timeout: 20}\n"
        )


def test_a_backfill_spreads_over_two_workers_and_survives_the_death_of_one():
    with Celery() as live:
        for number in range(1, 7):
            live.order(number, number)
        logs = [live.home / ".daybook" / "logs" / f"worker-{number}.log" for number in (1, 2)]
        eventually(lambda: all("ready." in log.read_text() for log in logs))
        with live.start("airflow dags backfill orders_daily -s 2026-03-01 -e 2026-03-06") as backfill:
            with psycopg.connect(live.warehouse_url) as obstacle:
                obstacle.execute("lock marts.dm_sales in share mode")
                eventually(lambda: live.warehouse("select 1 from pg_locks where not granted"))
                [(pid,)] = live.metadata(
                    "select pid from task_instance where task_id = 'transform' and state = 'running'"
                )
                worker = [each for each in psutil.Process(pid).parents() if "celery" in " ".join(each.cmdline())][-1]
                for process in [worker, *worker.children(recursive=True)]:
                    process.kill()
            assert backfill.wait(400) == 0, backfill.stdout.read()
        assert all("execute_workload" in log.read_text() for log in logs)
        assert oracle.published(live.reader_url) == oracle.expected(live.shop_url, "America/New_York")
        live.settle()
        assert "cfo_daily/dt=2026-03-06/report.html" in live.store("s3://reports").etags("")

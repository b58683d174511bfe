"""A whole stack under a live scheduler, with a shop that trades as many days as a case asks for."""

import subprocess
import sys
import time
from collections.abc import Callable
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

from daybook.core.days import ONE_DAY, Days
from daybook.core.postgres import connect
from daybook.stack import databases
from include.shop import generator as shop
from tests.support.live import Live

PEERS = Path(__file__).with_name("peers")
FIRST_DAY = date(2023, 1, 2)
SALES = (
    "select (created_at at time zone 'UTC')::date, count(*), sum(amount) from orders where status <> 'cancelled'"
    " group by 1 order by 1"
)
PUBLISHED_SALES = "select business_date, sum(orders), sum(revenue) from analytics.dm_sales group by 1 order by 1"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


@cache
def peers_python() -> Path:
    """The peers have an environment of their own."""
    folder = Path(".daybook/peers").resolve()
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    install = [uv, "pip", "install", "--quiet", "--compile-bytecode", "--python", folder]
    subprocess.run([*install, "-r", PEERS / "requirements.txt"], check=True)
    return folder / "bin" / "python"


class Platform(Live):
    def __init__(self, orders_a_day: int = 5000) -> None:
        super().__init__()
        self.orders_a_day = orders_a_day
        self.next_day = FIRST_DAY

    def configure(self, more: str = "") -> None:
        (self.home / "daybook.yml").write_text(f"start_date: {FIRST_DAY}\nschedules: false\n{more}")

    def __enter__(self) -> "Platform":
        super().__enter__()
        self.set_paused("report_cfo_daily", True)
        return self

    def trade(self, count: int) -> Days:
        days = Days(self.next_day, self.next_day + timedelta(days=count - 1))
        self.next_day = days.last + ONE_DAY
        with connect(self.shop_url) as db:
            shop.open_shop(db, FIRST_DAY, self.orders_a_day)
            shop.trade(db, days.last, ZoneInfo("UTC"))
        return days

    def settle_down(self) -> None:
        """Or Postgres would catch up with earlier work while the next thing is timed."""
        with databases.superuser(self.state) as db:
            names = db.execute("select datname from pg_database where datname in ('shop', 'warehouse', 'peer')")
            for (name,) in names.fetchall():
                with databases.superuser(self.state, name) as each:
                    each.execute("vacuum")
            db.execute("checkpoint")

    def command(self, text: str, exit_code: int = 0) -> float:
        """The seconds that a user waits."""
        return seconds(lambda: print(self.sh(text, exit_code, seconds=7200), end="", flush=True))

    def run(self, days: Days) -> float:
        taken = self.command(days.command("shop"))
        self.check()
        return taken

    def check(self) -> None:
        assert self.read(PUBLISHED_SALES) == self.shop(SALES), "analytics disagrees with the shop"

    def one_day(self, dag: str = "orders_daily") -> float:
        """Trade a day and run it. The seconds from queued to published."""
        run_id = self.trigger(dag, business_date=str(self.trade(1).first))
        assert self.wait(run_id, dag, seconds=900) == "success", f"{dag} failed"
        return self.seconds_of(dag, run_id)

    def seconds_of(self, dag: str, run_id: str) -> float:
        [(elapsed, tasks)] = self.metadata(
            "select max(task.end_date) - min(run.queued_at),"
            " string_agg(task_id || ' ' || round(task.duration::numeric, 1), ', ' order by task.end_date)"
            " from task_instance task join dag_run run using (dag_id, run_id) where run_id = %s and task.duration > 0",
            [run_id],
        )
        print(f"  {dag}: {elapsed.total_seconds():.1f} s ({tasks})", flush=True)
        return elapsed.total_seconds()

"""Whole runs under a live scheduler, on a shop of 5,000 orders a day whose history grows from case to case."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path
from statistics import mean, median
from zoneinfo import ZoneInfo

from daybook.core.days import ONE_DAY, Days
from daybook.core.postgres import connect
from include.shop import generator as shop
from tests.support.live import Live
from tests.support.project import eventually

ORDERS_A_DAY = 5000
FIRST_DAY = date(2023, 1, 2)
STOCK_DAYS = int(os.environ.get("STOCK_DAYS", 30))
SETTINGS = f"start_date: {FIRST_DAY}\nschedules: false\n"
AIRFLOW_DEFAULTS = (
    "airflow: {scheduler.mp_start_method: fork, scheduler.scheduler_idle_sleep_time: 1, core.parallelism: 32}\n"
)
SALES = (
    "select (created_at at time zone 'UTC')::date, count(*), sum(amount) from orders where status <> 'cancelled'"
    " group by 1"
)


class Platform(Live):
    def configure(self, more: str = "") -> None:
        (self.home / "daybook.yml").write_text(SETTINGS + more)


class Bench:
    """Starts the platform when a case first needs it, and measures each thing once however many cases use it."""

    def __init__(self) -> None:
        self.next_day = FIRST_DAY

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        if "live" in vars(self):
            self.live.__exit__()

    @cached_property
    def live(self) -> Platform:
        live = Platform().__enter__()
        live.set_paused("report_cfo_daily", True)
        with connect(live.shop_url) as db:
            shop.open_shop(db, FIRST_DAY, ORDERS_A_DAY)
        return live

    def trade(self, count: int) -> Days:
        days = Days(self.next_day, self.next_day + timedelta(days=count - 1))
        self.next_day = days.last + ONE_DAY
        with connect(self.live.shop_url) as db:
            shop.trade(db, days.last, ZoneInfo("UTC"))
            if count > 30:
                db.execute("vacuum")
        return days

    def command(self, text: str) -> float:
        """The seconds that a user waits. What was published must then agree with the shop."""
        started = time.perf_counter()
        print(self.live.sh(text, seconds=7200), end="", flush=True)
        seconds = time.perf_counter() - started
        self.check()
        return seconds

    def check(self) -> None:
        published = self.live.read("select business_date, sum(orders), sum(revenue) from analytics.dm_sales group by 1")
        assert sorted(published) == sorted(self.live.shop(SALES)), "analytics disagrees with the shop"

    def grow_to(self, days: int) -> None:
        if (missing := days - (self.next_day - FIRST_DAY).days) > 0:
            self.command(self.trade(missing).command("shop"))
        self.live.warehouse("vacuum")  # or autovacuum would do it while the next case is timed

    def one_day(self, dag: str, runs: int) -> list[float]:
        """Trade a day and run it, so many times. Each run's seconds from queued to published."""
        seconds = []
        for _ in range(runs):
            run_id = self.live.trigger(dag, business_date=str(self.trade(1).first))
            assert self.live.wait(run_id, dag, seconds=900) == "success", f"{dag} failed"
            [(elapsed,)] = self.live.metadata(
                "select max(task.end_date) - min(run.queued_at) from task_instance task"
                " join dag_run run using (dag_id, run_id) where run_id = %s",
                [run_id],
            )
            seconds.append(elapsed.total_seconds())
            print(f"  {dag}: {seconds[-1]:.1f} s", flush=True)
        self.check()
        return seconds

    @contextmanager
    def airflow_defaults(self) -> Iterator[None]:
        peers = Path(shutil.copy(Path(__file__).with_name("peers") / "cosmos_dags.py", self.live.home / "dags"))
        self.live.configure(AIRFLOW_DEFAULTS)
        self.live.up()
        eventually(lambda: self.live.airflow.call("GET", "dags", "cosmos_watcher"))
        yield
        peers.unlink()
        self.live.configure()
        self.live.up()

    @cached_property
    def day_on_small_history(self) -> float:
        self.grow_to(100)
        return median(self.one_day("orders_daily", 7))

    @cached_property
    def stock(self) -> dict[str, float]:
        """A task a model, for a run of days one after the other, and WATCHER mode."""
        self.grow_to(100)
        with self.airflow_defaults():
            watcher = self.one_day("cosmos_watcher", 3)
            days = self.one_day("cosmos_default", STOCK_DAYS)
        return {"watcher": median(watcher), "day": median(days), "a_day_in_a_row": mean(days)}


def day(bench: Bench) -> dict[str, float]:
    ours, stock = bench.day_on_small_history, bench.stock
    return {
        "day_vs_cosmos_default": stock["day"] / ours,
        "day_vs_cosmos_watcher": stock["watcher"] / ours,
        "day_daybook_seconds": ours,
        "day_cosmos_default_seconds": stock["day"],
        "day_cosmos_watcher_seconds": stock["watcher"],
    }


def backfill(bench: Bench) -> dict[str, float]:
    stock, days = bench.stock["a_day_in_a_row"] * 30, bench.trade(30)
    ours = bench.command(f"airflow dags backfill orders_daily -s {days.first} -e {days.last}")
    return {
        "backfill_vs_stock": stock / ours,
        "backfill_daybook_seconds": ours,
        "backfill_stock_seconds": stock,
        "stock_days_timed": STOCK_DAYS,
    }


def range_(bench: Bench) -> dict[str, float]:
    stock = bench.stock["a_day_in_a_row"] * 365
    ours = bench.command(bench.trade(365).command("shop"))
    return {"range_vs_stock": stock / ours, "range_daybook_seconds": ours, "range_stock_seconds": stock}


def day_at_10x(bench: Bench) -> dict[str, float]:
    small = bench.day_on_small_history
    bench.grow_to(1000)
    large = median(bench.one_day("orders_daily", 7))
    return {"day_at_10x_history": large / small, "day_on_500k_seconds": small, "day_on_5m_seconds": large}


def refresh_at_10x(bench: Bench) -> dict[str, float]:
    """From the start of a refresh until readers see an order that was committed just before it."""
    bench.grow_to(1000)
    live = bench.live
    seconds = []
    for order_id in range(-5, 0):
        live.shop("insert into orders values (%s, null, 'paid', 'north', 'EUR', 1, now())", [order_id])
        run_id = live.trigger("orders_refresh")
        assert live.wait(run_id, "orders_refresh") == "success"
        assert live.read("select count(*) from analytics.fct_orders where order_id = %s", [order_id]) == [(1,)]
        [(started,)] = live.metadata("select queued_at from dag_run where run_id = %s", [run_id])
        [(published,)] = live.read("select max(published_at) from daybook.publications")
        seconds.append((published - started).total_seconds())
        tasks = "select task_id, round(duration::numeric, 1)::float from task_instance where run_id = %s"
        print(f"  {seconds[-1]:.1f} s: {dict(live.metadata(tasks, [run_id]))}", flush=True)
    live.shop("delete from orders where order_id < 0")
    live.sh("daybook run today")
    return {"refresh_at_10x_seconds": median(seconds)}


def waits(bench: Bench) -> dict[str, float]:
    def seconds(action: Callable[[], object]) -> float:
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    live = bench.live
    status = median(seconds(lambda: live.sh("daybook status")) for _ in range(5))
    live.down()
    restart = seconds(live.up)
    [(parse,)] = live.metadata("select max(last_parse_duration) from dag where not is_stale")
    return {"status_seconds": status, "up_again_seconds": restart, "slowest_dag_parse_seconds": parse}


CASES = {
    "day": day,
    "backfill": backfill,
    "range": range_,
    "day_at_10x": day_at_10x,
    "refresh_at_10x": refresh_at_10x,
    "waits": waits,
}

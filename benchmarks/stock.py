"""Daybook's own stages around dbt as Cosmos usually runs it: a task for each model, and WATCHER mode."""

import shutil
from statistics import mean, median

from benchmarks.platform import PEERS, Platform
from tests.support.project import eventually

AIRFLOW_DEFAULTS = (
    "airflow: {scheduler.mp_start_method: fork, scheduler.scheduler_idle_sleep_time: 1, core.parallelism: 32}\n"
)
ROUNDS = 3
BACKFILL_DAYS = 10


def against_cosmos() -> dict[str, float]:
    with Platform() as platform:
        platform.run(platform.trade(100))
        platform.settle_down()
        ours = median(platform.one_day() for _ in range(ROUNDS))
        days = platform.trade(BACKFILL_DAYS)
        backfill = platform.command(f"airflow dags backfill orders_daily -s {days.first} -e {days.last}")
        platform.check()

        shutil.copy(PEERS / "cosmos_dags.py", platform.home / "dags")
        platform.configure(AIRFLOW_DEFAULTS)
        platform.up()
        eventually(lambda: platform.airflow.call("GET", "dags", "cosmos_watcher"))
        watcher = median(platform.one_day("cosmos_watcher") for _ in range(ROUNDS))
        # One after the other, because two `delete+insert` runs at once would leave duplicates.
        stock = [platform.one_day("cosmos_default") for _ in range(BACKFILL_DAYS)]
        platform.check()
    return {
        "day_vs_cosmos_default": median(stock) / ours,
        "day_vs_cosmos_watcher": watcher / ours,
        "backfill_vs_stock": sum(stock) / backfill,
        "cosmos_daybook_seconds": ours,
        "cosmos_default_seconds": mean(stock),
        "cosmos_watcher_seconds": watcher,
        "backfill_daybook_seconds": backfill,
    }

"""The same day's work on 500,000 orders of history and on 5 million, by turns, on two stacks."""

import os
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from benchmarks.memory import TaskMemory
from benchmarks.platform import Platform

SMALL_DAYS = int(os.environ.get("SMALL_DAYS", 100))
ROUNDS = 5
REFRESHES = 3


def at_ten_times() -> dict[str, float]:
    with ThreadPoolExecutor(1) as beside, Platform() as large:
        trading = beside.submit(large.trade, 10 * SMALL_DAYS)
        with Platform() as small:
            small.run(small.trade(SMALL_DAYS))
            days = trading.result()
            with TaskMemory(large) as memory:
                history = large.run(days)
            for each in (small, large):
                each.settle_down()
            rounds = [(small.one_day(), large.one_day()) for _ in range(ROUNDS)]
            for each in (small, large):
                each.check()
        refresh = median(one_refresh(large, -number) for number in range(1, REFRESHES + 1))
    on_small, on_large = map(median, zip(*rounds, strict=True))
    return {
        "day_at_10x_history": on_large / on_small,
        "day_on_500k_seconds": on_small,
        "day_on_5m_seconds": on_large,
        "history_5m_seconds": history,
        "history_5m_megabytes": memory.megabytes,
        "refresh_at_10x_seconds": refresh,
    }


def one_refresh(platform: Platform, order_id: int) -> float:
    """Until readers see an order that was committed just before it."""
    platform.shop("insert into orders values (%s, null, 'paid', 'north', 'EUR', 1, now())", [order_id])
    run_id = platform.trigger("orders_refresh")
    assert platform.wait(run_id, "orders_refresh") == "success"
    assert platform.read("select count(*) from analytics.fct_orders where order_id = %s", [order_id]) == [(1,)]
    return platform.seconds_of("orders_refresh", run_id)

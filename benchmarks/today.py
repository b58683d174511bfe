"""What a day of refreshes leaves behind, and what the log saves."""

import os
import subprocess
from datetime import UTC, datetime, timedelta
from statistics import median
from zoneinfo import ZoneInfo

from benchmarks.ingest import shop_of
from benchmarks.platform import PEERS, peers_python, seconds
from daybook.core.postgres import connect
from daybook.extract.reconcile import reconcile
from daybook.load.loading import load
from include.shop import generator as shop
from tests.support import clock
from tests.support.project import eventually
from tests.support.storage import Storage
from tests.support.world import World

REFRESHES = int(os.environ.get("REFRESHES", 288))
ORDERS_A_DAY = 5000
EARLIER_DAYS = 7
TABLE_BYTES = """
    select sum(pg_total_relation_size(oid))::bigint from pg_class where relkind = 'r' and relowner = user::regrole
"""


def stored_bytes(world: World) -> tuple[int, int]:
    """In the lake, and in the warehouse without its dead rows."""
    lake = world.site.lake
    world.warehouse("vacuum full")
    return sum(len(lake.read(path)) for path in lake.etags("")), world.warehouse(TABLE_BYTES)[0][0]


def one_day(storage: Storage, refreshes: int) -> tuple[tuple[int, int], tuple[int, int]]:
    """The bytes before and after one day, with so many refreshes in it."""
    start = datetime.fromisoformat(clock.on(EARLIER_DAYS + 1, "00:00")).astimezone(UTC)
    with clock.world_ahead(storage) as world, connect(world.shop_url) as db:
        shop.open_shop(db, clock.FIRST, ORDERS_A_DAY)
        # For the check of the result, which looks up each order's lines and payments.
        db.execute("create index on order_items (order_id); create index on payments (order_id)")
        shop.trade_up_to(db, start, ZoneInfo("UTC"))
        clock.set_clock(world, start)
        world.run(clock.nth(1), clock.nth(EARLIER_DAYS))
        before = stored_bytes(world)
        for number in range(1, refreshes + 1):
            now = start + timedelta(days=number / refreshes)
            shop.trade_up_to(db, now, ZoneInfo("UTC"))
            clock.refresh(world, now)
        shop.trade_up_to(db, start + timedelta(days=1), ZoneInfo("UTC"))
        clock.daily(world, EARLIER_DAYS + 1)
        world.assert_matches_source()
        sizes = {
            prefix: sum(len(world.site.lake.read(path)) for path in world.site.lake.etags(prefix))
            for prefix in ("shop/", "_tables/", "_ledger/")
        }
        print(f"  {refreshes} refreshes: {sizes}", flush=True)
        return before, stored_bytes(world)


def storage_of_refreshes() -> dict[str, float]:
    with Storage() as storage:
        eventually(storage.is_healthy)
        before, plain = one_day(storage, 0)
        _, refreshed = one_day(storage, REFRESHES)
    figures = {}
    for place, name in enumerate(("lake", "warehouse")):
        figures[f"refreshes_{name}_in_all"] = refreshed[place] / plain[place]
        figures[f"refreshes_{name}_of_the_day"] = (refreshed[place] - before[place]) / (plain[place] - before[place])
    return figures


def with_log(world: World, has_cursors: bool) -> None:
    """Load the history, and start to follow the log."""
    source = "include/sources/shop.yml"
    world.write(source, "capture: log\n" + (world.home / source).read_text())
    if not has_cursors:
        world.edit(source, "    cursors:\n    - created_at\n    - updated_at\n", "")
    world.extract(1, 30)
    load(world.site)
    world.warehouse("vacuum analyze raw_shop.orders")


def catch_up(world: World) -> None:
    world.extract(30)
    load(world.site)


def dlt_seconds(world: World, way: str) -> float:
    environment = os.environ | {"DAYBOOK_LAKE_URL": world.settings.lake_url, "RUNTIME__DLTHUB_TELEMETRY": "false"}
    command = [peers_python(), PEERS / "ingest.py", way]
    return float(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout.split()[-2])


def the_log() -> dict[str, float]:
    totals = "select count(*), sum(amount) from"
    with shop_of(2_000_000) as world:
        with_log(world, has_cursors=True)
        dlt_seconds(world, "dlt_without_s3")
        world.shop("update orders set amount = amount + 1, status = 'changed' where order_id <= 1000000")
        ours = seconds(lambda: catch_up(world))
        theirs = dlt_seconds(world, "dlt_merge")
        for table in ("raw_shop.orders", "peer.orders"):
            assert world.warehouse(f"{totals} {table}") == world.shop(f"{totals} orders")

    with shop_of(5_000_000) as world:
        with_log(world, has_cursors=False)
        rounds = []
        for turn in range(4):
            world.shop(f"update orders set amount = amount + 1 where order_id % 50000 = {turn}")
            rounds.append(seconds(lambda: world.extract(30)))
            load(world.site)
        world.shop("update orders set amount = amount + 1 where order_id % 50000 = 9")
        compared = seconds(lambda: reconcile(world.site, world.site.sources["shop"]))
        load(world.site)
        assert world.warehouse(f"{totals} raw_shop.orders") == world.shop(f"{totals} orders")
    # The first round also reads past the log of the history's load, which is on the same server.
    logged = median(rounds[1:])
    return {
        "log_vs_dlt_merge": theirs / ours,
        "log_1m_changes_seconds": ours,
        "log_dlt_merge_seconds": theirs,
        "log_comparison_over_log": compared / logged,
        "log_100_changes_seconds": logged,
        "log_comparison_seconds": compared,
    }

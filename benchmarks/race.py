"""Daybook against dlt with SQLMesh, as whole commands, on one Postgres and one shop of a million orders."""

import os
import shutil
import subprocess
from statistics import median

from benchmarks.platform import FIRST_DAY, PEERS, PUBLISHED_SALES, SALES, Platform, peers_python, seconds
from daybook.core.days import ONE_DAY, Days
from daybook.stack import databases
from tests.support.shop import query

HISTORY_DAYS = int(os.environ.get("HISTORY_DAYS", 200))
MORE_DAYS = 3
# What both sides must agree on, beside the source's sales.
FIGURES = (
    "select count(*), sum(amount), sum(items_amount), sum(paid_amount) from analytics.fct_orders",
    "select count(*), sum(quantity * unit_price) from analytics.fct_order_items",
    "select count(*) from analytics.dim_customer where is_current",
    "select count(*) from analytics.dim_product",
    "select count(*), sum(revenue_to_date) from analytics.dm_sales_cumulative",
)


class Peer:
    """It has a database of its own, on Daybook's server."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.folder = shutil.copytree(PEERS / "sqlmesh", platform.home / "peer")
        databases.create_database(platform.state, "peer", "pipeline")
        self.url = platform.state.database_url("pipeline", "peer")

    def run(self, days: Days) -> float:
        sqlmesh = peers_python().with_name("sqlmesh")
        now = f"--execution-time={days.last + ONE_DAY}"
        if days.first == FIRST_DAY:
            steps = [[peers_python(), "sync.py"], [sqlmesh, "plan", "--auto-apply", "--no-prompts", now]]
        else:
            steps = [[peers_python(), "sync.py", str(days.first)], [sqlmesh, "run", f"--end={days.last}"]]
        taken = [seconds(lambda step=step: self._call(step)) for step in steps]
        print(f"  dlt {taken[0]:.1f} s, SQLMesh {taken[1]:.1f} s", flush=True)
        assert query(self.url, PUBLISHED_SALES) == self.platform.shop(SALES), "the peer disagrees with the shop"
        return sum(taken)

    def _call(self, command: list) -> None:
        variables = {
            "SOURCE_URL": self.platform.shop_url,
            "TARGET_URL": self.url,
            "FIRST_DAY": str(FIRST_DAY),
            "SQLMESH_HOME": str(self.folder / "home"),
        }
        done = subprocess.run(command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def race(platform: Platform, peer: Peer, days: Days) -> tuple[float, float]:
    """Our seconds, and the peer's."""
    taken = []
    for side in (platform, peer):
        platform.settle_down()
        taken.append(side.run(days))
    for figures in FIGURES:
        assert platform.read(figures) == query(peer.url, figures), f"the two sides disagree on: {figures}"
    return taken[0], taken[1]


def against_sqlmesh() -> dict[str, float]:
    peers_python()
    with Platform() as platform:
        peer = Peer(platform)
        our_history, their_history = race(platform, peer, platform.trade(HISTORY_DAYS))
        sizes = dict(query(platform.superuser_url, "select datname, pg_database_size(oid) from pg_database"))
        rounds = [race(platform, peer, platform.trade(1)) for _ in range(MORE_DAYS)]
    our_day, their_day = map(median, zip(*rounds, strict=True))
    return {
        "history_vs_sqlmesh": their_history / our_history,
        "history_daybook_seconds": our_history,
        "history_sqlmesh_seconds": their_history,
        "day_vs_sqlmesh": their_day / our_day,
        "day_daybook_seconds": our_day,
        "day_sqlmesh_seconds": their_day,
        "warehouse_over_source": sizes["warehouse"] / sizes["shop"],
        "sqlmesh_over_source": sizes["peer"] / sizes["shop"],
    }

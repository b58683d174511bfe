"""kill -9, and services that stop half-way. The retry converges, and readers only ever see a whole state."""

import os
import random
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from zoneinfo import ZoneInfo

import psycopg
import pytest
from botocore.exceptions import BotoCoreError

from daybook.core.postgres import connect
from daybook.load.loading import load
from daybook.transform.build import transform
from include.shop import generator as shop
from tests.support import oracle
from tests.support.project import eventually
from tests.support.shop import day
from tests.support.stages import STAGES, in_process, run_stage
from tests.support.world import days

# For each stage, a table that it reaches half-way through its work.
HALF_WAY = {
    "extract": "payments",
    "load": "raw_shop.payments",
    "transform": "marts.dm_sales",
    "audit": "daybook.holds",
    "publish": "analytics.dm_sales_cumulative",
}
DISAGREEMENT = """
    select (select sum(revenue) from analytics.dm_sales)
        - (select sum(amount) from analytics.fct_orders where status <> 'cancelled')
"""


def trade(world, number):
    with connect(world.shop_url) as db:
        shop.open_shop(db, day(1), orders_a_day=40)
        shop.trade(db, day(number), ZoneInfo("UTC"))


@pytest.fixture
def trading(world):
    """Day 1 is published and day 2 is waiting. A reader polls throughout, and fails if it has to wait."""
    trade(world, 1)
    world.run(1)
    trade(world, 2)
    stop = Event()

    def poll():
        seen = set()
        with psycopg.connect(world.reader_url, autocommit=True, options="-c lock_timeout=1ms") as db:
            while not stop.wait(0.01):
                seen |= set(db.execute(DISAGREEMENT))
        return seen

    with ThreadPoolExecutor(1) as pool:
        reader = pool.submit(poll)
        yield world
        stop.set()
        assert reader.result() == {(0,)}


@contextmanager
def obstacle(world, stage):
    """Lock a table in the stage's way. Gives a function that waits until the stage has run into it."""
    url = world.shop_url if stage == "extract" else world.warehouse_url
    with psycopg.connect(url) as db:
        db.execute(f"lock {HALF_WAY[stage]} in {'access exclusive' if stage in ('extract', 'audit') else 'share'} mode")
        yield lambda: eventually(lambda: db.execute("select from pg_locks where not granted").rowcount)


def run_until(world, stage, number):
    """Run the stages before this one, and return the rest."""
    names = list(STAGES)
    for name in names[: names.index(stage)]:
        run_stage(world.site, name, days(number))
    return names[names.index(stage) :]


def retry(world, stages, number):
    for name in stages:
        run_stage(world.site, name, days(number))
    world.assert_matches_source()


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_killed_half_way_leaves_readers_alone_and_its_retry_converges(trading, stage):
    before, rest = oracle.everything(trading.reader_url), run_until(trading, stage, 2)
    with obstacle(trading, stage) as reached:
        process = in_process(run_stage, trading, stage, days(2))
        reached()
        process.kill()
        process.join()
    assert oracle.everything(trading.reader_url) == before
    retry(trading, rest, 2)


@pytest.mark.parametrize("seed", range(10 if os.environ.get("SOAK") else 1))
@pytest.mark.long
def test_kills_at_random_moments_converge(trading, seed):
    chance = random.Random(seed)
    for number, stage in enumerate(STAGES, 2):
        trade(trading, number)
        rest, delay = run_until(trading, stage, number), chance.uniform(0, 4 if stage == "transform" else 0.4)
        while True:  # until a kill lands on a process that is still at work
            process = in_process(run_stage, trading, stage, days(number))
            time.sleep(delay)
            process.kill()
            process.join()
            if process.exitcode:
                break
            delay /= 3
        assert process.exitcode == -9
        retry(trading, rest, number)


def build_in_a_subprocess(site, log):
    def builder(flags, environment, manifest):
        command = [
            Path(sys.executable).with_name("dbt"),
            "build",
            "--target=prod",
            f"--target-path={log.parent}",
            # It parses the project anew, and so knows nothing of the tags by which Daybook selects.
            *(flag for flag in flags if not flag.startswith(("--select", "--indirect-selection"))),
        ]
        with log.open("w") as output:
            subprocess.run(command, env=os.environ | environment, stdout=output, check=False)

    transform(site, builder=builder)


@pytest.mark.long
def test_a_dbt_that_outlives_its_lock_cannot_write_over_the_next_holder(trading, tmp_path):
    run_until(trading, "transform", 2)
    log = tmp_path / "dbt.log"
    with ThreadPoolExecutor(1) as pool, obstacle(trading, "transform") as reached:
        holder = in_process(build_in_a_subprocess, trading, log)
        reached()
        holder.kill()
        trade(trading, 3)
        trading.extract(3)
        following = pool.submit(load, trading.site)
        eventually(lambda: trading.warehouse("select 1 from pg_stat_activity where wait_event = 'transactionid'"))
        assert not following.done()
    following.result()
    eventually(lambda: "Done." in log.read_text())
    assert "lost the lock" in log.read_text()
    retry(trading, ["transform", "audit", "publish"], 3)


@pytest.mark.parametrize(
    ("service", "stage"), [("postgres", "load"), ("postgres", "publish"), ("s3", "extract"), ("s3", "publish")]
)
@pytest.mark.long
def test_a_service_that_stops_mid_run_only_costs_a_retry(world, service, stage):
    trade(world, 1)
    rest, rpc = run_until(world, stage, 1), world.storage.supervisor.rpc
    with ThreadPoolExecutor(1) as pool:
        try:
            with pytest.raises((psycopg.OperationalError, BotoCoreError)):  # noqa: PT012
                with obstacle(world, stage) as reached:
                    running = pool.submit(run_stage, world.site, stage, days(1))
                    reached()
                    rpc.stopProcess(service)
                running.result()
            assert running.exception()
        finally:
            rpc.startProcess(service)
            eventually(world.storage.is_healthy)
    assert world.orders() == {}
    retry(world, rest, 1)

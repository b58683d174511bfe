"""Orders from the source, through Parquet in S3, to an indexed table."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import yaml

from benchmarks.platform import PEERS, peers_python, seconds
from daybook.extract.reconcile import reconcile
from daybook.load.loading import load
from daybook.stack import programs
from tests.support.storage import Storage
from tests.support.world import World

DLT_WAYS = ("dlt", "dlt_csv", "dlt_stream")
ROUNDS = 3
REREADS = 60
ORDERS = """
    insert into orders
    select n, nullif(n * 7919 % 400000, 0), (array['placed', 'paid', 'shipped', 'delivered'])[1 + n % 4],
        (array['uk', 'dach', 'france', 'nordics', null])[1 + n % 5], (array['GBP', 'EUR', 'USD'])[1 + n % 3],
        (hashint8(n) & 65535) / 100.0, placed_at, placed_at + n % 600 * interval '1 second'
    from generate_series(1::bigint, {rows}) as n,
        lateral (select timestamptz '2026-03-01 00:00Z' + n::float / {rows} * interval '719h' as placed_at) as placed
"""


@contextmanager
def shop_of(rows: int) -> Iterator[World]:
    with Storage() as storage, storage.world() as world:
        spec = yaml.safe_load((world.home / "include/sources/shop.yml").read_text())
        world.write(
            "include/sources/shop.yml",
            yaml.safe_dump({"tables": {"orders": spec["tables"]["orders"]}}, sort_keys=False),
        )
        world.shop("drop index orders_created_at, orders_updated_at")
        world.shop(ORDERS.format(rows=rows))
        world.shop("create index on orders (created_at); create index on orders (updated_at)")
        world.shop("vacuum analyze orders")
        yield world


def timed(world: World, python: Path | str, way: str, expected: list[tuple] | None = None) -> tuple[float, float]:
    """Seconds and megabytes, from an empty warehouse, after checking what arrived against the source's totals."""
    world.warehouse(
        "drop schema if exists peer cascade; truncate versions_shop.orders, daybook.batches, daybook.objects"
    )
    with world.storage.superuser() as db:
        db.execute("checkpoint")
    environment = os.environ | {
        "DAYBOOK_LAKE_URL": f"{world.settings.lake_url}-{time.time_ns()}",
        "PSQL": str(programs.services_dir(world.storage.state) / "programs" / "bin" / "psql"),
        "RUNTIME__DLTHUB_TELEMETRY": "false",
    }
    output = subprocess.run(
        [python, PEERS / "ingest.py", way], env=environment, check=True, stdout=subprocess.PIPE
    ).stdout
    totals = "select count(*), sum(amount::numeric(18,4)), extract(epoch from max(updated_at)) from"
    arrived = "raw_shop.orders" if way == "daybook" else "peer.orders"
    expected = expected or world.shop(f"{totals} orders")
    assert world.warehouse(f"{totals} {arrived}") == expected, f"{way} disagrees with the source"
    taken, megabytes = map(float, output.split()[-2:])
    print(f"  {way}: {taken:.2f} s, {megabytes:.0f} MB", flush=True)
    world.settings = world.settings.model_copy(update={"lake_url": environment["DAYBOOK_LAKE_URL"]})
    return taken, megabytes


def against_peers() -> dict[str, float]:
    """Each of dlt's settings is tried once, and the fastest goes on."""

    def one_round(ways: Iterable[str]) -> dict[str, tuple[float, float]]:
        return {way: timed(world, sys.executable if way == "daybook" else peers_python(), way) for way in ways}

    with shop_of(2_000_000) as world:
        first = one_round(["daybook", "apitap", "copy_pipe", *DLT_WAYS])
        dlt = min(DLT_WAYS, key=first.__getitem__)
        ways = {"daybook": "daybook", "apitap": "apitap", "copy_pipe": "copy_pipe", "dlt": dlt}
        rounds = [first, *(one_round(ways.values()) for _ in range(ROUNDS - 1))]
    taken = {name: median(each[way][0] for each in rounds) for name, way in ways.items()}
    ratios = {f"ingest_vs_{name}": each / taken["daybook"] for name, each in taken.items() if name != "daybook"}
    memory = {"ingest_2m_megabytes": max(each["daybook"][1] for each in rounds)}
    return ratios | {f"ingest_{name}_seconds": each for name, each in taken.items()} | memory


def at_ten_times() -> dict[str, float]:
    with shop_of(20_000_000) as world:
        taken, megabytes = timed(world, sys.executable, "daybook")
    return {"ingest_20m_seconds": taken, "ingest_20m_megabytes": megabytes}


def reconciliation() -> dict[str, float]:
    def compare() -> None:
        assert reconcile(world.site, world.site.sources["shop"]) == "the warehouse matches the source"

    with shop_of(5_000_000) as world:
        ingest, _ = timed(world, sys.executable, "daybook")
        world.warehouse("vacuum analyze raw_shop.orders")
        compared = seconds(compare)
    return {"reconcile_share_of_ingest": compared / ingest, "reconcile_5m_seconds": compared}


def rereading() -> dict[str, float]:
    """Raw has that one day and no other, so nothing hides its growth."""
    size = "select pg_total_relation_size('raw_shop.orders') + pg_total_relation_size('versions_shop.orders')"
    with shop_of(150_000) as world:
        sizes = []
        for _ in range(1 + REREADS):
            world.extract(15, reextract=True)
            load(world.site)
            # It gives back the empty pages that a COPY takes in advance.
            world.warehouse("vacuum raw_shop.orders, versions_shop.orders")
            sizes.append(world.warehouse(size)[0][0])
    return {"reread_growth": sizes[-1] / sizes[0]}

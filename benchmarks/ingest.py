"""Orders from the source, through Parquet in S3, to an indexed table."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import yaml

from daybook.extract.reconcile import reconcile
from daybook.stack import programs
from tests.support.storage import Storage
from tests.support.world import World

PEERS = Path(__file__).with_name("peers")
ORDERS = """
    insert into orders
    select n, nullif(n * 7919 % 400000, 0), (array['placed', 'paid', 'shipped', 'delivered'])[1 + n % 4],
        (array['uk', 'dach', 'france', 'nordics', null])[1 + n % 5], (array['GBP', 'EUR', 'USD'])[1 + n % 3],
        (hashint8(n) & 65535) / 100.0, placed_at, placed_at + n % 600 * interval '1 second'
    from generate_series(1::bigint, {rows}) as n,
        lateral (select timestamptz '2026-03-01 00:00Z' + n::float / {rows} * interval '719h' as placed_at) as placed
"""


def peers_python() -> Path:
    folder, uv = Path(".daybook/peers").resolve(), Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, "-r", PEERS / "requirements.txt"], check=True)
    return folder / "bin" / "python"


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
    seconds, megabytes = map(float, output.split()[-2:])
    print(f"  {way}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)
    world.settings = world.settings.model_copy(update={"lake_url": environment["DAYBOOK_LAKE_URL"]})
    return seconds, megabytes


def against_peers() -> dict[str, float]:
    peers = peers_python()
    ways = ("daybook", "dlt", "dlt_without_s3", "copy_pipe")
    with shop_of(2_000_000) as world:
        rounds = [
            {way: timed(world, sys.executable if way == "daybook" else peers, way) for way in ways} for _ in range(5)
        ]
        seconds = {way: median(each[way][0] for each in rounds) for way in ways}
        seconds["pandas"] = timed(world, peers, "pandas")[0]
    ratios = {f"ingest_vs_{way}": each / seconds["daybook"] for way, each in seconds.items() if way != "daybook"}
    memory = {"ingest_2m_megabytes": max(each["daybook"][1] for each in rounds)}
    return ratios | {f"ingest_{way}_seconds": each for way, each in seconds.items()} | memory


def at_ten_times() -> dict[str, float]:
    with shop_of(20_000_000) as world:
        seconds, megabytes = timed(world, sys.executable, "daybook")
    with shop_of(5_000_000) as world:
        ingest, _ = timed(world, sys.executable, "daybook")
        world.warehouse("vacuum analyze raw_shop.orders")
        started = time.perf_counter()
        assert reconcile(world.site, world.site.sources["shop"]) == "the warehouse matches the source"
        share = (time.perf_counter() - started) / ingest
    return {"ingest_20m_seconds": seconds, "ingest_20m_megabytes": megabytes, "reconcile_share_of_ingest": share}

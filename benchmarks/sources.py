"""Each kind of source, from its origin to raw, at a small and a large size. These have no peer."""

import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.ingest import ORDERS
from daybook.core.site import Site
from daybook.extract.daily import extract
from daybook.load.loading import load
from examples.api.server import Desk
from tests.support.project import add_example, eventually
from tests.support.servers import serving
from tests.support.stages import in_process
from tests.support.storage import Storage
from tests.support.world import World, days

FILES: dict[str, Callable[[int], str]] = {
    "clean.csv": lambda rows: (
        "payout_id,amount,paid_on\n" + "".join(f"{n:08},{n}.25,2026-03-13\n" for n in range(rows))
    ),
    "export.csv": lambda rows: (
        "Payouts\r\nPayout ID;Amount;Paid on\r\n" + "".join(f"{n:08};{n},25;13.03.2026\r\n" for n in range(rows))
    ),
    "lines.jsonl": lambda rows: "".join(
        f'{{"payout_id": "{n:08}", "amount": {n}.25, "paid_on": "2026-03-13"}}\n' for n in range(rows)
    ),
}


def seconds_to_raw(world: World, source: str, table: str, rows: int, last_day: int = 1) -> float:
    started = time.perf_counter()
    world.extract(1, last_day, source=source)
    load(world.site)
    seconds = time.perf_counter() - started
    key = world.site.sources[source].tables[table].key[0]
    assert world.warehouse(f"select count(distinct {key}) from raw_{source}.{table}") == [(rows,)]
    return seconds


def note_peak_memory(site: Site, file: Path) -> None:
    """In a process of its own: the megabytes that reading a day takes above its imports."""
    import dlt.sources.rest_api  # noqa: F401

    before = psutil.Process().memory_info().rss
    extract(site, site.sources["desk"], days(1))
    file.write_text(str((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 2**20))


@contextmanager
def api_of(storage: Storage, rows: int) -> Iterator[World]:
    with storage.world() as world, serving(type("Big", (Desk,), {"tickets_a_day": rows, "page_size": 1000})) as api:
        add_example(world.home, "api")
        world.edit("include/sources/desk.yml", "http://127.0.0.1:8765", api.url)
        yield world


def memory_of_an_api() -> dict[str, float]:
    figures = {}
    with Storage() as storage:
        for size, rows in (("200k", 200_000), ("2m", 2_000_000)):
            with api_of(storage, rows) as world:
                in_process(note_peak_memory, world, world.home / "peak").join()
                assert len(world.site.lake.etags("desk/")) == 1
                figures[f"api_memory_{size}_megabytes"] = float((world.home / "peak").read_text())
    return figures


def each_kind() -> dict[str, float]:
    figures = {}
    with Storage() as storage:
        # For 15 s after it starts, SeaweedFS takes one write and holds up the rest.
        for _ in range(2):
            eventually(storage.is_healthy)
        for size, rows in (("1k", 1000), ("1m", 1_000_000)):
            with storage.world() as world:
                world.shop(ORDERS.format(rows=rows))
                figures[f"postgres_{size}_seconds"] = seconds_to_raw(world, "shop", "orders", rows, last_day=30)
            with api_of(storage, rows) as world:
                figures[f"api_{size}_seconds"] = seconds_to_raw(world, "desk", "tickets", rows)
            for name, text in FILES.items():
                with storage.world() as world:
                    add_example(world.home, "files")
                    world.edit("include/sources/bank.yml", "s3://raw/", f"{world.settings.lake_url}/")
                    world.site.lake.write(f"_drop/payouts/2026-03-01/{name}", text(rows).encode())
                    figures[f"{name.replace('.', '_')}_{size}_seconds"] = seconds_to_raw(world, "bank", "payouts", rows)
    return figures

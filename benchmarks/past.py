"""A day behind a shut gate, and the commands that read the past, at a small and a large size. These have no peer."""

from contextlib import suppress

from benchmarks.platform import seconds
from daybook.core.errors import KeptBack
from daybook.core.site import Site
from daybook.operations.comparing.preview import preview
from daybook.operations.past import history, since
from daybook.operations.past.rollback import roll_back
from tests.support.project import eventually
from tests.support.storage import Storage
from tests.support.two_sources import shown
from tests.support.world import World

DAYS = 10


def trade(world: World, day: int, orders: int) -> None:
    world.shop(
        f"insert into orders select {day * orders} + n, null, 'placed', 'north', 'EUR', n % 90,"
        f" '2026-03-{day:02} 12:00Z' from generate_series(1, {orders}) n"
    )


def blocked_run(world: World, day: int) -> None:
    with suppress(KeptBack):
        world.run(day)
        raise AssertionError("The gate was open.")


def compare_all(site: Site) -> None:
    with site.warehouse() as db:
        first = history.record_of(site, db, history.find(site.settings, db, "1"))
        assert not all(each.is_empty for each in since.differences(site, db, first))


def at_size(world: World, orders: int) -> dict[str, float]:
    """That many orders a day: ten days that pass, and ten that wait behind one bad order."""
    for day in range(1, DAYS + 1):
        trade(world, day, orders)
    world.run(1, DAYS)
    world.order(0, DAYS + 1, -1)
    waiting = []
    for day in range(DAYS + 1, 2 * DAYS + 1):
        trade(world, day, orders)
        waiting.append(seconds(lambda day=day: blocked_run(world, day)))
    world.delete("orders", 0)
    figures = {"first_shut_day_seconds": waiting[0], "tenth_shut_day_seconds": waiting[-1]}
    figures["catch_up_seconds"] = seconds(lambda: world.run(2 * DAYS))
    world.assert_matches_source()

    figures["show_seconds"] = seconds(lambda: shown(world, "fct_orders", 2))
    figures["diff_since_seconds"] = seconds(lambda: compare_all(world.site))
    world.edit("dbt_project/models/marts/fct_orders.sql", "orders.region,", "upper(orders.region) as region,")
    figures["preview_seconds"] = seconds(lambda: preview(Site(world.settings, lambda _: world.analyst_url)))
    figures["rollback_seconds"] = seconds(lambda: roll_back(world.site, "1", "to be timed", "bench"))
    assert len(world.orders()) == DAYS * orders
    return figures


def each_size() -> dict[str, float]:
    figures = {}
    with Storage() as storage:
        eventually(storage.is_healthy)
        for size, orders in (("2k", 100), ("400k", 20_000)):
            with storage.world() as world:
                figures |= {f"past_{size}_{name}": value for name, value in at_size(world, orders).items()}
    return figures

"""A shop whose days lie ahead, so that the snapshots' clock, which only moves forward, can be set to any of them."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from daybook.extract.daily import extract_today
from daybook.operations import refreshes

FIRST = datetime.now(UTC).date() + timedelta(days=2)


def on(number, time="12:00"):
    """An instant on that day, counted from 1."""
    return f"{nth(number)} {time}Z"


def nth(number):
    return FIRST + timedelta(days=number - 1)


@contextmanager
def world_ahead(storage):
    with storage.world(start_date=FIRST) as world:
        yield world


def set_clock(world, instant):
    world.warehouse("update daybook.observations set latest = greatest(latest, %s)", [instant])


def daily(world, number):
    """As the schedule runs that day."""
    set_clock(world, on(number + 1, "03:00"))
    return world.run(nth(number))


def refresh(world, instant):
    """As the refresh DAG does. None if it finds nothing to do."""
    set_clock(world, instant)
    site = world.site
    world.landed = extract_today(site, site.sources["shop"])
    return world.finish() if refreshes.has_work(site, "shop", is_by_hand=False) else None


def use_the_log(world):
    world.edit("include/sources/shop.yml", "dags: orders\n", "dags: orders\ncapture: log\n")

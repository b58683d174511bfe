"""A run that reaches the latest ended day reads today too, and refreshes carry on from there."""

import io
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest

from daybook.extract.daily import extract_today
from daybook.extract.database.reading import Reading
from daybook.load.loading import load
from daybook.operations.restore import restore
from daybook.operations.verify import verify
from tests.support import oracle
from tests.support.clock import daily, nth, on, refresh, set_clock, world_ahead
from tests.support.shop import day


@pytest.fixture
def ahead(storage):
    with world_ahead(storage) as world:
        yield world


def by_hour(world):
    return world.read("select business_date, hour, orders, revenue from analytics.dm_sales_today order by 2")


def test_a_row_that_is_touched_every_night_arrives(ahead):
    ahead.order(1, on(1), 100)
    ahead.order(2, on(2, "01:30"), 7)
    daily(ahead, 1)
    assert (ahead.orders(), by_hour(ahead)) == ({1: 100, 2: 7}, [(nth(2), 1, 1, 7)])
    assert ahead.sales() == [(nth(1), "north", 1, 100)]

    ahead.update("orders", 1, on(2, "15:00"), status="cancelled")
    ahead.shop("update orders set updated_at = %s", [on(3, "01:00")])
    daily(ahead, 2)
    ahead.assert_matches_source()
    assert ahead.read("select day, is_complete from daybook.days order by 1") == [
        (nth(1), True),
        (nth(2), True),
        (nth(3), False),
    ]
    ahead.update("orders", 2, amount=8)
    ahead.reconcile()
    assert (ahead.compared, ahead.orders()[2]) == ("rows that differed: 1 of orders", 8)


@pytest.mark.long
def test_refreshes_store_each_version_once_and_the_days_run_completes_it(ahead):
    ahead.order(1, on(1))
    daily(ahead, 1)
    ahead.order(2, on(2, "09:10"), 20)
    ahead.order(3, on(2, "09:20"), 30)
    refresh(ahead, on(2, "10:00"))
    lake = ahead.site.lake.etags("")
    assert refresh(ahead, on(2, "10:05")) is None
    assert ahead.site.lake.etags("") == lake

    ahead.delete("orders", 3)
    ahead.order(4, on(2, "23:59"), 40)
    refresh(ahead, on(3, "00:05"))
    assert (ahead.orders(), by_hour(ahead), len(ahead.sales())) == ({1: 10, 2: 20, 4: 40}, [], 1)

    published = oracle.dump(ahead.warehouse_url)
    ahead.lose_warehouse()
    assert "\n" not in restore(ahead.site)
    assert oracle.dump(ahead.warehouse_url) == published

    # No row changes, and the day's total must appear all the same.
    assert "of dm_sales" in daily(ahead, 2).summary
    ahead.assert_matches_source()
    assert not any(each.differs for each in verify(ahead.site, []))
    stored = pq.read_table(io.BytesIO(ahead.site.lake.read(f"shop/orders/dt={nth(2)}/data.parquet")))
    live = [row["order_id"] for row in stored.to_pylist() if not row["_deleted"]]
    assert sorted(live) == [2, 3, 4]


def test_half_a_refresh_is_never_loaded_and_one_that_was_not_loaded_is_not_trusted(ahead):
    ahead.order(1, on(2, "01:00"))
    daily(ahead, 1)
    ahead.order(2, on(2, "09:00"))
    ahead.payment(1, 2, on(2, "09:00"), 10)
    whole_days = Reading.whole_days

    def dies_at_payments(reading, days):
        if reading.table.name == "payments":
            raise KeyboardInterrupt
        whole_days(reading, days)

    with patch.object(Reading, "whole_days", dies_at_payments), pytest.raises(KeyboardInterrupt):
        refresh(ahead, on(2, "09:05"))
    ahead.finish()
    assert ahead.orders() == {1: 10}

    ahead.update("orders", 1, amount=11)
    set_clock(ahead, on(2, "09:10"))
    extract_today(ahead.site, ahead.site.sources["shop"])
    ahead.update("orders", 1, amount=10)
    refresh(ahead, on(2, "09:15"))
    assert ahead.orders("amount, paid_amount") == {1: (10, 0), 2: (10, 10)}


def test_a_day_that_was_never_run_has_no_short_total_and_reconciliation_says_what_it_left(world):
    world.order(1, 1, 10)
    world.order(2, 2, 20)
    world.order(3, 2, 30)
    world.update("orders", 2, when=3, status="shipped")
    world.extract(1)
    world.extract(3)
    load(world.site)
    world.reconcile()
    assert world.compared.startswith("the warehouse matches the source, but 1 rows were not compared")
    assert (world.orders(), world.sales()) == ({1: 10, 2: 20}, [(day(1), "north", 1, 10)])
    world.run(2)
    world.assert_matches_source()

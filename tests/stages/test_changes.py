"""Rows change after their day, and days run in any order."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime
from itertools import permutations
from threading import Barrier

import pytest

from daybook.core.s3 import Store
from daybook.load.loading import load
from daybook.transform.build import transform
from tests.support import oracle
from tests.support.shop import day


def test_an_order_refunded_40_days_later_changes_its_own_day(world):
    world.order(1, 1, 30)
    world.payment(1, 1, 1, 30)
    world.run(1)
    world.update("orders", 1, when="2026-04-10 09:00Z", status="returned")
    world.payment(2, 1, "2026-04-10 09:00Z", -30)
    world.run(date(2026, 4, 10))
    assert world.orders("status, paid_amount, order_date") == {1: ("returned", 0, day(1))}
    assert world.warehouse("select days from daybook.publications order by 1 desc limit 1") == [
        ([day(1), date(2026, 4, 10)],)
    ]


def test_groups_vanish_when_their_last_order_is_cancelled_or_moved(world):
    for order_id in (1, 2, 3):
        world.order(order_id, order_id, order_id * 10)
    world.line(1, 2, 2)
    world.run(1, 3)
    world.update("orders", 1, when=5, status="cancelled")
    world.update("orders", 2, when=5, created_at="2026-03-04 10:00Z")
    world.update("orders", 3, when=5, region=None)
    world.run(4, 5)
    assert world.sales() == [(day(3), "unknown", 1, 30), (day(4), "north", 1, 20)]
    assert world.read("select order_date from analytics.fct_order_items") == [(day(4),)]
    world.assert_matches_source()


@pytest.mark.long
def test_three_days_in_all_six_orders_give_identical_tables(storage):
    results = []
    for order in permutations([1, 2, 3]):
        with storage.world() as world:
            world.customer(1, 3, "vip")
            world.order(1, 1, 10, customer_id=1, updated_at="2026-03-03 08:00Z")
            world.order(2, 2, 20, status="cancelled")
            world.order(3, 3, 30)
            world.line(1, 3, 1)
            world.payment(1, 1, 2, 10)
            for number in order:
                world.run(number)
            world.assert_matches_source()
            results.append(oracle.everything(world.reader_url))
    assert all(result == results[0] for result in results)


def test_an_old_day_loses_no_version_and_brings_back_nothing(world):
    world.order(1, 1, status="placed")
    world.order(2, 1)
    world.run(1)
    world.update("orders", 1, when=2, status="shipped")
    world.delete("orders", 2)
    world.extract(2)
    world.reconcile()
    for reextract in (False, True):
        world.run(1, reextract=reextract)
        assert world.orders("status") == {1: "shipped"}
    kept = world.lake_object("orders", 1).select(["order_id", "status", "_deleted"]).to_pylist()
    assert [tuple(row.values()) for row in kept] == [
        (1, "placed", False),
        (2, "paid", False),
        (1, "shipped", False),
        (2, None, True),
    ]


def test_a_value_that_changes_and_changes_back_ends_where_it_began(world):
    world.order(1, 1)
    for amount in (10, 20, 10):
        world.update("orders", 1, amount=amount)
        world.run(1, reextract=True)
        assert world.orders() == {1: amount}


@pytest.mark.parametrize(
    ("zone", "changed", "starts", "ends"),
    [
        ("Europe/London", date(2026, 3, 29), "2026-03-29 00:00Z", "2026-03-29 23:00Z"),
        ("America/Los_Angeles", date(2026, 11, 1), "2026-11-01 07:00Z", "2026-11-02 08:00Z"),
        ("Pacific/Auckland", date(2026, 4, 5), "2026-04-04 11:00Z", "2026-04-05 12:00Z"),
    ],
)
def test_a_day_runs_from_midnight_to_midnight_whatever_zone_the_roles_have(storage, zone, changed, starts, ends):
    with storage.world(timezone=zone) as world:
        with storage.superuser() as db:
            db.execute(
                "alter database shop set timezone = 'Asia/Kolkata'; alter database shop set datestyle = 'German'"
            )
            db.execute("alter role pipeline in database warehouse set timezone = 'America/St_Johns'")
        tick = datetime.resolution
        starts, ends = datetime.fromisoformat(starts), datetime.fromisoformat(ends)
        for order_id, instant in enumerate([starts - tick, starts, ends - tick, ends]):
            world.order(order_id, instant)
        world.run(changed)
        assert world.orders("order_date") == {1: changed, 2: changed}
        world.reconcile()
        assert world.compared.startswith("the warehouse matches the source, but 2 rows were not compared")


def test_older_orders_keep_the_segment_that_the_customer_had(world):
    world.customer(1, 1, "new")
    world.order(1, 1, customer_id=1)
    world.order(2, 2, customer_id=1)
    world.run(1)
    world.update("customers", 1, when="2026-03-03 06:00Z", segment="vip")
    world.order(3, 3, customer_id=1)
    world.run(3)
    world.run(1, 3, reextract=True)
    assert world.orders("segment") == {1: "new", 2: "new", 3: "vip"}
    changed = datetime(2026, 3, 3, 6, tzinfo=UTC)
    versions = world.read("select segment, valid_to, is_current from analytics.dim_customer order by valid_from")
    assert versions == [("new", changed, False), ("vip", None, True)]


def test_children_that_arrive_first_heal_when_their_parents_do(world):
    world.line(1, 1, 1, quantity=3)
    world.run(1)
    assert world.read("select * from analytics.fct_order_items") == []
    world.order(1, 2, customer_id=7)
    world.run(2)
    assert world.orders("items_amount, segment") == {1: (30, None)}
    world.customer(7, 3, "vip")
    world.run(3)
    assert world.orders("segment") == {1: "vip"}
    world.assert_matches_source()


def test_the_running_total_follows_a_change_in_its_past_across_empty_days(world):
    for order_id, number in enumerate([1, 2, 6]):
        world.order(order_id, number, 10)
    world.order(9, 4, 7, currency="GBP")
    world.run(1, 6)
    world.update("orders", 0, when=7, amount=15)
    world.update("orders", 1, when=7, status="cancelled")
    world.run(7)
    totals = world.read("select business_date, currency, revenue_to_date from analytics.dm_sales_cumulative order by 1")
    assert totals == [(day(1), "EUR", 15), (day(4), "GBP", 7), (day(6), "EUR", 25)]


def test_two_extracts_of_one_day_race_and_both_are_kept(world, monkeypatch):
    world.order(1, 1)
    together, replace, outcomes = Barrier(2), Store.replace, []

    def racing(self, path, file, etag):
        if "/orders/" not in path:
            return replace(self, path, file, etag)
        if len(outcomes) < 2:
            together.wait(60)
        outcomes.append(None)
        return replace(self, path, file, etag)

    monkeypatch.setattr(Store, "replace", racing)
    for batches in (2, 4):  # both creating the object, then both adding to it
        outcomes.clear()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(world.extract, [1, 1]))
        assert len(outcomes) == 3
        assert len(set(world.lake_object("orders", 1)["_observed_at"])) == batches
    world.finish()
    assert world.orders() == {1: 10}


def test_half_a_day_is_not_loaded(world):
    world.order(1, 1)
    world.extract(1)
    lake = world.site.lake
    lake.client.delete_object(**lake.address("shop/order_items/dt=2026-03-01/data.parquet"))
    assert load(world.site) == "nothing new in the lake"


def test_a_changed_customer_rewrites_only_the_orders_whose_segment_changes(world):
    world.customer(1, 1, "new")
    world.order(1, 1, customer_id=1)
    world.order(2, 3, customer_id=1)
    world.run(1, 3)
    world.update("customers", 1, 2, segment="vip")
    world.extract(2, reextract=True)
    load(world.site)
    transform(world.site)
    logged = world.warehouse('select order_id, segment from changes."marts.fct_orders" order by 2')
    assert logged == [(2, "new"), (2, "vip")]
    world.finish()
    assert world.orders("segment") == {1: "new", 2: "vip"}


@pytest.mark.parametrize("type_", ["date", "timestamp", "timestamptz"])
def test_a_range_places_rows_whose_cursors_are_null_or_infinite(world, type_):
    columns = {"id": "int", "made": type_, "seen": type_}
    table = {"key": ["id"], "cursors": ["made", "seen"], "columns": columns}
    world.write("include/sources/shop.yml", json.dumps({"tables": {"visits": table}}))
    world.shop(f"create table visits (id int, made {type_}, seen {type_})")
    rows = ["'-infinity', null", "'2026-03-02', 'infinity'", "null, '2026-03-03'", "'1960-01-01', '2026-03-03'"]
    for number, cursors in enumerate([*rows, "null, null", "'2026-03-04', '2026-03-04'"], 1):
        world.shop(f"insert into visits values ({number}, {cursors})")
    world.extract(1, 3)
    assert [sorted(world.lake_object("visits", n)["id"].to_pylist()) for n in (1, 2, 3)] == [[1, 4], [2], [3, 4]]

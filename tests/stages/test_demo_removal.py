"""Taking the demo out leaves what is the user's whole, and nothing of the demo's."""

import pytest

from daybook.core.errors import Blocked, Refused
from daybook.operations.project import demo
from daybook.operations.restore import restore
from include.shop.extension import extension
from tests.support.project import add_example
from tests.support.shop import day

MART = "dbt_project/models/marts/paid_out.sql"


def remove_demo(world):
    removal = demo.plan(world.site, extension.demo)
    demo.remove_data(world.site, removal, world.analyst_url)
    demo.remove_files(world.home, removal)


def drop_payout(world, number):
    world.site.lake.write(f"_drop/payouts/{day(number)}/a.csv", f"payout_id,amount,paid_on\n{number},5,\n".encode())


def test_a_blocked_demo_goes_whole_and_the_users_source_carries_on_and_restores(world):
    add_example(world.home, "files")
    world.edit("include/sources/bank.yml", "s3://raw/", f"{world.settings.lake_url}/")
    world.write(MART, "{{ config(unique_key='payout_id') }} select payout_id from {{ ref('stg_bank__payouts') }}")
    world.order(1, 1)
    world.order(2, 1)
    world.extract(1)
    drop_payout(world, 1)
    world.run(1, source="bank")
    world.decide("quarantine", "orders", 2)
    world.finish()
    world.order(3, 2, -1)
    with pytest.raises(Blocked):
        world.run(2)

    remove_demo(world)
    tables = "select schemaname || '.' || tablename from pg_tables where schemaname !~ '^(pg_|info|daybook)' order by 1"
    assert [name for (name,) in world.warehouse(tables) if "bank" not in name and "paid_out" not in name] == []
    ledger = [name for (name,) in world.warehouse("select tablename from pg_tables where schemaname = 'daybook'")]
    stored = [str(world.warehouse(f"select * from daybook.{name}")) for name in ledger]
    for store in (world.site.lake, world.site.reports):
        stored += [f"{path} {store.read(path)!r}" for path in store.etags("")]
    assert [text for text in stored if "shop" in text or "orders" in text] == []

    world.lose_warehouse()
    restore(world.site)
    assert world.read("select * from analytics.paid_out") == [("1",)]
    drop_payout(world, 2)
    world.run(2, source="bank")
    assert world.read("select * from analytics.paid_out order by 1") == [("1",), ("2",)]


def test_whatever_of_the_users_would_break_is_named_and_nothing_is_removed(world):
    world.write(MART, "{{ config(unique_key='order_id') }} select order_id from {{ ref('fct_orders') }}")
    with pytest.raises(Refused, match=r"marts/paid_out\.sql reads the demo's fct_orders"):
        remove_demo(world)
    (world.home / MART).unlink()

    world.write("dags/mine.py", 'schedule = Asset("analytics.dm_sales")')
    world.write("include/contracts/mine.yml", "{owner: me, outcome: x, trigger: publication, tables: [fct_orders]}")
    with pytest.raises(Refused, match=r"mine\.yml waits for the demo's fct_orders.*\ndags/mine\.py names"):
        remove_demo(world)
    for name in ("dags/mine.py", "include/contracts/mine.yml"):
        (world.home / name).unlink()

    world.order(1, 1)
    world.run(1)
    world.warehouse("create view analytics.board as select * from analytics.dm_sales")
    with pytest.raises(Refused, match=r"view analytics\.board"):
        remove_demo(world)
    assert world.orders() == {1: 10}
    assert len(world.lake_object("orders", 1)) == 1

"""From the shop to `analytics`, on clean data."""

import csv
import io
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import psycopg
import pyarrow as pa
import pytest

from daybook.core.postgres import connect
from daybook.load.loading import load
from daybook.publish import following
from daybook.transform import dbt
from include.shop import generator as shop
from include.shop import pages
from include.shop.report import write_reports
from tests.support.shop import day, query


def trade(world, *untils):
    with connect(world.shop_url) as db:
        shop.open_shop(db, day(1), orders_a_day=30)
        for until in untils:
            shop.trade(db, until, ZoneInfo("UTC"))


def test_the_demo_shop_is_published_as_it_trades(world):
    trade(world, day(20))
    assert "Warning" not in world.run(1, 20).summary
    trade(world, day(21))
    world.run(21)
    world.assert_matches_source()
    assert set(world.orders("status").values()) == {"placed", "paid", "shipped", "delivered", "cancelled", "returned"}
    assert world.read("select count(*) > count(distinct customer_id) from analytics.dim_customer") == [(True,)]


def test_the_demo_shop_is_the_same_whether_made_at_once_or_day_by_day_or_by_the_hour(storage):
    made = []
    for untils in ([day(12)], [day(number) for number in range(1, 13)]):
        with storage.world() as world:
            trade(world, *untils)
            made.append([world.shop(f"select * from {table} order by 1") for table in shop.TABLES])
    with storage.world() as world, connect(world.shop_url) as db:
        trade(world)
        for hours in range(6, 12 * 24 + 1, 6):
            shop.trade_up_to(db, datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hours), ZoneInfo("UTC"))
        made.append([world.shop(f"select * from {table} order by 1") for table in shop.TABLES])
    assert made[0] == made[1] == made[2]


def test_money_and_ids_are_exact_from_end_to_end(world):
    big, amounts = 2**63 - 1, [Decimal("99999999999999.9999"), Decimal("0.0001"), Decimal("10000.0000"), Decimal(0)]
    for offset, amount in enumerate(amounts):
        world.order(big - offset, 1, amount, customer_id=big if offset else None)
        world.payment(offset, big - offset, 1, -amount)
    world.run(1)
    schema = world.lake_object("orders", 1).schema
    assert (schema.field("amount").type, schema.field("customer_id").type) == (pa.decimal128(18, 4), pa.int64())
    assert world.orders("amount, paid_amount") == {big - n: (amount, -amount) for n, amount in enumerate(amounts)}


def test_a_range_writes_the_same_objects_as_daily_runs(storage):
    landed = []
    for runs in ([(1, 3)], [(1, 1), (2, 2), (3, 3)]):
        with storage.world() as world:
            world.order(1, "2020-01-01 00:00Z")
            world.order(2, "2026-03-01 23:00Z", updated_at="2026-03-03 01:00Z")
            world.order(3, 2, updated_at=None)
            world.order(4, 4)
            for first, last in runs:
                world.extract(first, last)
            landed.append([sorted(world.lake_object("orders", n)["order_id"].to_pylist()) for n in (1, 2, 3)])
    assert landed[0] == landed[1] == [[1, 2], [3], [2]]


def test_a_day_without_orders_is_published_and_announced(world):
    assert world.run(2).summary == "publication 1: no row changed"
    assert world.warehouse("select days, cardinality(tables) from daybook.publications where mark > 0") == [
        ([day(2)], 8)
    ]


def test_a_rerun_that_changes_nothing_leaves_the_source_alone_and_announces_nothing(world):
    world.order(1, 1)
    world.run(1)
    world.update("orders", 1, amount=99)
    assert world.run(1).summary == "nothing to change"
    world.update("orders", 1, amount=10)
    world.run(1, reextract=True)
    assert world.warehouse("select count(*) from daybook.publications where tables <> '{}'") == [(1,)]


def test_more_than_a_thousand_objects_of_one_table_are_loaded(storage):
    with storage.world(start_date="2023-01-01") as world:
        world.write(
            "include/sources/shop.yml",
            "tables:\n  orders:\n    key: [order_id]\n    cursors: [created_at]\n"
            "    columns: {order_id: bigint, created_at: timestamptz}\n",
        )
        world.shop(
            "insert into orders select n, null, 'paid', null, 'EUR', 1, timestamptz '2023-01-01 12:00Z' + n * "
            "interval '24 h'"
            " from generate_series(0, 1009) n"
        )
        world.extract(date(2023, 1, 1), date(2025, 10, 6))
        assert load(world.site) == "1,010 rows from 1,010 objects, as load 1"


def report(world):
    with world.site.warehouse() as db:
        changes = following.changes_for(world.site, db, "report", followed=[])
        following.mark_handled(db, "report", changes)
    return write_reports(world.site, changes)


def test_the_report_covers_every_changed_day_and_keeps_text_as_text(world):
    world.order(1, 1, Decimal("10.005"), region="=cmd()<script>")
    world.order(2, 2, 5)
    world.run(1, 3)
    assert dbt.invoke(["run", "--select=tag:reports"], dbt.production_environment(world.site)).success
    assert report(world) == "reported 3 of the days 2026-03-01 to 2026-03-03"
    assert report(world) == "no day has changed"

    store = world.site.store(world.settings.reports_url)
    [row] = csv.DictReader(io.StringIO(store.read("cfo_daily/dt=2026-03-01/sales.csv").decode()))
    assert (row["region"], row["revenue"]) == ("'=cmd()<script>", "10.0050")
    first, last = (store.read(f"cfo_daily/dt=2026-03-0{n}/report.html").decode() for n in (1, 3))
    assert "=cmd()&lt;script&gt;" in first
    assert "15.005 to date" in last
    assert "no sales" in last

    second = store.etags("cfo_daily/dt=2026-03-02/")
    world.update("orders", 1, when=3, amount=4)
    world.run(3, reextract=True)
    assert pages.BEHIND in pages.latest(world.site).decode()
    assert dbt.invoke(["run", "--select=tag:reports"], dbt.production_environment(world.site)).success
    assert report(world) == "reported 2 of the days 2026-03-01 to 2026-03-03"
    assert store.etags("cfo_daily/dt=2026-03-02/") == second
    assert "EUR by <b>-6.005</b>, from 10.005 to 4.00" in pages.below(world.site, "2026-03-01").decode()
    served = pages.below(world.site, "2026-03-02").decode()
    assert ("9.00 to date" in served, "Restated" in served, pages.BEHIND in served) == (True, False, False)


@pytest.mark.parametrize(
    "statement",
    [
        "delete from analytics.fct_orders",
        "drop table marts.fct_orders",
        "insert into raw_shop.products select * from raw_shop.products",
        "create table analytics.mine ()",
        "update daybook.epoch set epoch = 0",
    ],
)
def test_an_analyst_cannot_change_production(world, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(world.analyst_url, statement)


def test_besides_analytics_a_reader_sees_only_the_publications_and_the_days(world):
    visible = (
        "select table_schema, table_name from information_schema.tables where table_schema !~ '^(pg_|info|analyt)'"
    )
    assert sorted(world.read(visible)) == [("daybook", "days"), ("daybook", "publications")]


def test_readers_and_analysts_can_read_their_own_parts_of_the_ledger_and_no_more(world):
    for_readers = {"publications", "days"}
    for_analysts = for_readers | {"kept_back", "deployed", "decided_rows", "accepted_keys"}
    world.order(1, 1)
    world.run(1)
    for url, expected in ((world.reader_url, for_readers), (world.analyst_url, for_analysts)):
        assert query(url, "select publication_id, days from daybook.publications") == [(1, [day(1)])]
        visible = query(url, "select table_name from information_schema.tables where table_schema = 'daybook'")
        assert {name for (name,) in visible} == expected
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            query(url, "select daybook.record_rebuild('fct_orders', 'x')")

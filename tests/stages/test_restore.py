"""The lake alone restores the warehouse."""

import pytest

from daybook.core.errors import Blocked
from daybook.load.loading import load
from daybook.operations.restore import restore
from tests.support import oracle


@pytest.mark.long
def test_a_restore_gives_the_last_publication_with_its_decisions_and_nothing_later(world, monkeypatch):
    world.customer(1, 1, "new")
    for order_id, amount in {1: 10, 2: -2, 3: -3}.items():
        world.order(order_id, 1, amount, customer_id=1)
    with pytest.raises(Blocked):
        world.run(1)
    world.decide("accept", "orders", 2)
    world.decide("quarantine", "orders", 3)
    world.update("customers", 1, segment="vip")
    world.run(1)
    published = oracle.everything(world.reader_url)
    world.order(4, 1, -4)
    with pytest.raises(Blocked):
        world.run(1, reextract=True)
    world.decide("quarantine", "orders", 1)

    world.lose_warehouse()
    monkeypatch.delenv("AIRFLOW_CONN_SHOP")
    with pytest.raises(Blocked, match="daybook restore"):
        load(world.site)
    assert restore(world.site).startswith("Restored publication 1")
    assert oracle.everything(world.reader_url) == published
    with pytest.raises(Blocked, match=r"1 row of shop\.orders fails .*key 4;"):
        world.finish()
    world.decide("accept", "orders", 4)
    world.finish()
    assert world.orders() == {2: -2, 4: -4}


@pytest.mark.long
def test_a_restore_names_each_damaged_or_missing_object_and_changes_nothing(world):
    world.order(1, 1)
    world.order(2, 2)
    world.run(1, 2)
    lake, damaged = world.site.lake, "shop/orders/dt=2026-03-01/data.parquet"
    lake.write(damaged, lake.read(damaged).replace(b"north", b"south"))
    lake.delete("shop/payments/dt=2026-03-02/data.parquet")
    with pytest.raises(
        Blocked, match=r"(?s)orders/dt=2026-03-01.* checksum does not match.*payments/dt=2026-03-02.* is missing"
    ):
        restore(world.site)
    assert world.orders() == {1: 10, 2: 10}
    assert "daybook reconcile" in restore(world.site, skip_damaged=True)
    assert world.orders() == {1: 10, 2: 10}
    assert world.warehouse("select order_id from raw_shop.orders") == [(2,)]
    lake.delete(damaged)
    world.reconcile()
    world.assert_matches_source()


@pytest.mark.long
def test_published_tables_come_back_exactly_whatever_the_models_now_say(world):
    config = "schema='finance', grants={'select': ['shop', 'reader']}, indexes=[{'columns': ['amount']}]"
    awkward = "null::text as blank, '' as empty, E'a\"b,\\\\\\n(c)' as odd, 0.1::float8 + 0.2 as float"
    select = f"select amount, clock_timestamp() as at, {awkward} from {{{{ ref('fct_orders') }}}}"
    world.write("dbt_project/models/marts/stamped.sql", f"{{{{ config({config}) }}}} {select}")
    for number in (1, 2):
        world.order(number, number)
        world.run(number)
    world.warehouse("update analytics.fct_orders set amount = 999; comment on column finance.stamped.at is 'When'")
    world.update("orders", 1, when=3, amount=11)
    world.run(3)
    world.assert_matches_source()
    published = oracle.dump(world.warehouse_url)

    world.write("dbt_project/models/marts/stamped.sql", "select nonsense")
    (world.home / "dbt_project/models/marts/dm_order_statuses.sql").unlink()
    (world.home / "dbt_project/models/marts/dm_order_statuses.yml").unlink()
    world.lose_warehouse()
    assert "today's models cannot be built" in restore(world.site)
    assert oracle.dump(world.warehouse_url) == published

    world.site.lake.delete("_tables/published/analytics.fct_orders/0000000003.parquet")
    with pytest.raises(Blocked, match=r"fct_orders/0000000003\.parquet is missing"):
        restore(world.site)
    world.write("dbt_project/models/marts/stamped.sql", select)
    restore(world.site, skip_damaged=True)
    assert world.orders() == {1: 11, 2: 10}

"""The lake is the authority, and is itself kept whole."""

from datetime import UTC, datetime

import pytest

from daybook.core.errors import Blocked
from daybook.extract.reconcile import reconcile
from daybook.operations.doctor import examine
from daybook.operations.lake_check import check_and_mend
from daybook.operations.restore import restore
from tests.support import oracle
from tests.support.stages import STAGES
from tests.support.world import days


def test_a_warehouse_from_a_backup_does_nothing_but_restore_and_keeps_the_clock(world):
    world.order(1, 1, 10)
    world.order(2, 1, 5000)
    world.run(1)
    world.copy_database("warehouse", "backup")
    world.warehouse("update daybook.observations set latest = now() + interval '30 days'")
    world.decide("quarantine", "orders", 2)
    world.order(3, 2, 30)
    world.run(2)
    lake = world.site.lake.etags("")

    world.copy_database("backup", "warehouse")
    attempts = [lambda stage=stage: stage(world.site, days(3)) for stage in STAGES.values()]
    for attempt in (*attempts, world.reconcile, lambda: world.decide("quarantine", "orders", 1)):
        with pytest.raises(Blocked, match=r"(?s)behind its lake.*daybook restore"):
            attempt()
    assert world.site.lake.etags("") == lake

    restore(world.site)
    world.update("orders", 3, when=3, amount=31)
    world.run(3)
    assert world.orders() == {1: 10, 3: 31}


@pytest.mark.long
def test_what_the_lake_has_lost_is_noticed_and_written_again_from_the_warehouse(world):
    world.order(1, 1, 10)
    world.order(2, 1, "NaN")
    world.order(3, 1, 30)
    with pytest.raises(Blocked):
        world.run(1)
    world.decide("quarantine", "orders", 2)
    world.run(1)
    world.delete("orders", 3)
    world.reconcile()
    site = world.site
    source = site.sources["shop"]
    assert check_and_mend(site, source, datetime.now(UTC)) is None
    rows = world.lake_object("orders", 1).sort_by([("_observed_at", "ascending"), ("order_id", "ascending")])
    versions = (
        "select order_id, amount::text, created_at, _deleted, _observed_at from versions_shop.orders order by 5, 1"
    )
    loaded = world.warehouse(versions)

    for prefix in ("shop/orders/", "_repairs/", "_ledger/decisions/", "_tables/published/analytics.fct_orders/"):
        site.lake.delete_all(prefix)
    site.lake.write("_ledger/publications/0000000001.json", b"")
    site.lake.write("shop/payments/dt=2026-03-01/data.parquet", b"PAR1")
    [problem] = dict(examine(site))["lake against the ledger"]
    assert "daybook reconcile" in problem.message
    assert "The lake had lost" in check_and_mend(site, source, datetime.now(UTC))
    world.finish()
    assert check_and_mend(site, source, datetime.now(UTC)) is None
    assert world.lake_object("orders", 1).equals(rows)

    published = oracle.dump(world.warehouse_url)
    world.lose_warehouse()
    assert "\n" not in restore(site)
    assert (oracle.dump(world.warehouse_url), world.warehouse(versions)) == (published, loaded)

    site.lake.delete("_ledger/publications/0000000001.json")
    world.lose_warehouse()
    with pytest.raises(Blocked, match=r"0000000001\.json is missing"):
        restore(site)
    restore(site, skip_damaged=True)
    assert (oracle.dump(world.warehouse_url), world.warehouse(versions)) == (published, loaded)
    assert reconcile(site, source) == "the warehouse matches the source"

"""What the cursors cannot see still arrives."""

from datetime import UTC, datetime, timedelta

import pytest

from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import connect, scalar
from daybook.core.problems import Problem
from daybook.core.site import Site
from daybook.extract.daily import extract
from daybook.extract.postgres import checkup
from daybook.extract.postgres.replica import has_reached
from daybook.load.loading import load
from daybook.operations import doctor
from daybook.orchestration.connections import url_of
from tests.support.project import eventually
from tests.support.shop import day, query
from tests.support.world import days


def test_deletes_late_commits_null_cursors_and_silent_edits_all_arrive(world):
    world.shop("alter table products alter created_at drop not null")
    for order_id in (1, 2, 3):
        world.order(order_id, 1, status="returned")
        world.line(order_id, order_id, 1)
    world.run(1, 2)
    world.delete("order_items", 1)
    world.delete("orders", 2)
    world.update("orders", 3, amount=-10)  # only the sign differs
    world.order(4, 2)
    world.insert("products", None, product_id=1, sku="no-cursor")
    world.reconcile()
    assert world.compared == "rows that differed: 1 of products, 3 of orders, 1 of order_items"
    assert world.orders("amount, items_amount") == {1: (10, 0), 3: (-10, 10), 4: (10, 0)}
    world.assert_matches_source()
    assert world.reconcile().summary == "nothing to change"


def test_a_row_that_changed_today_is_mended_and_days_not_yet_landed_are_left_to_daily_runs(world):
    world.order(1, 1)
    world.run(1)
    world.update("orders", 1, when=datetime.now(UTC), amount=99)
    world.order(2, datetime.now(UTC))
    world.order(3, 5)
    world.reconcile()
    assert world.orders() == {1: 99}
    assert "rows were not compared" in world.compared


def many_orders(world, count):
    world.shop(
        "insert into orders select n, null, 'paid', 'north', 'EUR', 1, '2026-03-01 12:00Z'"
        f" from generate_series(1, {count}) n"
    )
    world.run(1)


@pytest.mark.parametrize(("count", "deleted"), [(200, 100), (1100, 110)])
def test_a_delete_that_is_small_in_rows_or_in_share_goes_through(world, count, deleted):
    many_orders(world, count)
    world.shop(f"delete from orders where order_id <= {deleted}")
    assert not world.reconcile().is_held
    assert len(world.orders()) == count - deleted


@pytest.mark.long
def test_a_mass_delete_is_held_in_later_runs_too_and_an_approval_covers_only_its_own(world):
    many_orders(world, 1000)
    world.shop("delete from orders where order_id <= 101")
    assert "101 of the 1,000 rows of shop.orders are gone" in world.reconcile().summary
    [first] = world.holds()
    world.shop("delete from orders where order_id <= 500")
    world.extract(2)
    assert world.reconcile().is_held
    world.approve(first)
    assert world.finish().is_held
    assert len(world.orders()) == 1000
    [second] = world.holds()
    world.approve(second)
    world.run(1, reextract=True)
    assert (world.sales(), world.holds()) == ([(day(1), "north", 500, 500)], [])


def test_a_hold_ends_by_itself_when_the_rows_come_back(world):
    many_orders(world, 200)
    world.shop("create table backup as select * from orders; delete from orders")
    assert world.reconcile().is_held
    world.shop("insert into orders select * from backup")
    assert not world.reconcile().is_held
    assert (len(world.orders()), world.holds()) == (200, [])


LIKE_AURORA = """
    create function aurora_db_instance_identifier() returns text return 'reader';
    create function aurora_replica_status()
    returns table (server_id text, replica_lag_in_msec real, last_update_timestamp timestamptz)
    language sql as $$ values ('writer', 0::real, now()), ('reader', 3600000, now()) $$
"""


def test_a_lagging_replica_is_waited_for_and_never_read_short(world, replica, monkeypatch):
    admin = replica.database_url("postgres", "postgres")
    query(admin, "select pg_wal_replay_pause()")
    eventually(lambda: query(admin, "select pg_get_wal_replay_pause_state()") == [("paused",)])
    world.order(1, 1)

    def on_replica(wait):
        settings = world.settings.model_copy(update={"replica_wait_seconds": wait})
        return Site(
            settings,
            lambda name: replica.database_url("extractor", "shop") if name == "shop" else url_of(name),
        )

    with pytest.raises(NotYet, match="replica"):
        extract(on_replica(0), world.site.sources["shop"], days(1))
    assert world.site.lake.etags("") == {}
    monkeypatch.setattr(checkup, "MAX_LAG_SECONDS", 0)
    assert dict(doctor.examine(on_replica(0)))["source shop"] == [Problem("warning", checkup.LAGGING)]

    query(admin, "select pg_wal_replay_resume()")
    extract(on_replica(120), world.site.sources["shop"], days(1))
    assert load(world.site).startswith("1 rows")

    # As on a reader of Aurora, which has a function of its own instead.
    refused = "pg_last_xact_replay_timestamp(), pg_last_wal_replay_lsn()"
    on_primary = world.storage.state.database_url("postgres", "shop")
    with connect(replica.database_url("extractor", "shop")) as db:
        query(on_primary, f"revoke execute on function {refused} from public")
        eventually(lambda: not scalar(db, "select has_function_privilege('pg_last_wal_replay_lsn()', 'execute')"))
        with pytest.raises(Blocked, match="Point the source's Connection at the primary"):
            extract(on_replica(120), world.site.sources["shop"], days(2))
        query(on_primary, LIKE_AURORA)
        eventually(lambda: scalar(db, "select to_regproc('aurora_replica_status')"))
        assert has_reached(db, datetime.now(UTC) - timedelta(hours=2))
        assert not has_reached(db, datetime.now(UTC) - timedelta(minutes=30))

"""Nothing unchecked is published."""

import io

import pyarrow.parquet as pq
import pytest

from daybook.core.errors import Blocked, NotYet, Refused
from daybook.extract.spool import Spool
from daybook.load.loading import load
from daybook.operations.gate import audit, publish
from daybook.transform.build import transform
from tests.support.shop import day


@pytest.fixture
def blocked(world):
    """Day 1 is published. Day 2 has a good order and a bad one."""
    world.order(1, 1)
    world.run(1)
    world.order(2, 2)
    world.order(3, 2, -5)
    with pytest.raises(Blocked) as raised:
        world.run(2)
    world.message = str(raised.value)
    return world


def test_a_bad_order_is_named_and_the_next_day_does_not_let_it_through(blocked):
    assert blocked.message == (
        "Blocked: 1 row of shop.orders fails `amount_not_negative` (key 3; amount -5.0000; day 2026-03-02).\n"
        "Readers still see the publication of 2026-03-01.\n"
        "Fix it at the source, and run again.\n"
        'Or keep it out:  daybook quarantine orders 3 --why "..."\n'
        'Or, if that is right as it is:  daybook accept orders 3 --why "..."'
    )
    blocked.order(4, 3)
    with pytest.raises(Blocked, match="key 3;"):
        blocked.run(3)
    assert blocked.orders() == {1: 10}

    blocked.update("orders", 3, when=9, amount=5)
    blocked.run(3)
    assert blocked.orders() == {1: 10, 2: 10, 3: 5, 4: 10}


def test_the_rows_that_a_killed_audit_copied_are_neither_judged_nor_kept(blocked):
    blocked.warehouse(
        "create table daybook_audit.changed_rows as select * from marts.fct_orders;"
        "create view daybook_audit.audited_rows as select * from daybook_audit.changed_rows"
    )
    blocked.update("orders", 3, when=2, amount=5)
    blocked.run(2)
    assert blocked.orders() == {1: 10, 2: 10, 3: 5}
    assert blocked.warehouse("select to_regclass('daybook_audit.changed_rows')") == [(None,)]


def test_deleting_the_bad_order_unblocks_a_rerun_of_any_day(blocked):
    blocked.delete("orders", 3)
    blocked.run(1)
    assert blocked.orders() == {1: 10, 2: 10}


def test_an_accepted_row_passes_only_as_it_was(blocked):
    with pytest.raises(Refused, match="nothing to accept"):
        blocked.decide("accept", "orders", 2)
    blocked.decide("accept", "orders", 3)
    blocked.run(2, full_refresh=True)
    assert blocked.orders()[3] == -5
    blocked.update("orders", 3, when=3, amount=-500)
    with pytest.raises(Blocked, match="key 3;"):
        blocked.run(3)


def test_a_quarantined_row_stays_out_until_it_changes(blocked):
    blocked.decide("quarantine", "orders", 3)
    blocked.run(2)
    assert blocked.orders() == {1: 10, 2: 10}
    blocked.update("orders", 3, when=3, amount=7)
    blocked.run(3)
    assert blocked.orders()[3] == 7


def test_a_quarantine_does_not_revive_an_earlier_version_and_can_be_taken_back(world):
    world.order(1, 1)
    world.update("orders", 1, when=2, amount=20)
    world.run(1, 2)
    decision = world.decide("quarantine", "orders", 1)
    world.finish()
    assert (world.orders(), world.sales()) == ({}, [])
    world.revoke(decision)
    world.finish()
    assert world.orders() == {1: 20}


@pytest.mark.parametrize(("key", "cause"), [("404", "no row 404"), ("1; drop table x", "not a key")])
def test_a_decision_about_an_unknown_key_is_refused(world, key, cause):
    world.run(1)
    with pytest.raises(Refused, match=cause):
        world.decide("quarantine", "orders", key)


def test_an_unmapped_status_blocks_until_the_seed_maps_it(world):
    world.order(1, 1, status="Versandt")
    with pytest.raises(Blocked, match="status_is_mapped"):
        world.run(1)
    world.edit("dbt_project/seeds/order_statuses.csv", "paid,paid", "paid,paid\nversandt,shipped")
    world.run(1)
    assert world.orders("status") == {1: "shipped"}


def test_nan_blocks_by_key(world):
    world.order(1, 1, "NaN")
    with pytest.raises(Blocked, match=r"amount_is_a_number` \(key 1;"):
        world.run(1)
    world.update("orders", 1, amount=3)
    world.run(1)
    assert world.orders() == {1: 3}


def test_credit_notes_pass_and_untidy_orders_only_warn(world):
    world.order(1, 1, -10, status="returned")
    world.line(1, 1, 1, quantity=-1)
    world.order(2, 1, 10)
    world.extract(1)
    load(world.site)
    transform(world.site)
    summary = audit(world.site).summary
    publish(world.site)
    assert world.sales() == [(day(1), "north", 2, 0)]
    for check in ("has_lines", "amount_matches_lines", "amount_matches_payments", "quantity_is_positive"):
        assert check in summary


def test_a_short_batch_blocks_until_its_day_is_read_again(world, monkeypatch):
    world.order(1, 1)
    world.order(2, 1)
    add = Spool.add
    with monkeypatch.context() as patch:
        patch.setattr(Spool, "add", lambda self, day, batch: add(self, day, batch.slice(1)))
        with pytest.raises(Blocked, match="2 rows at the source, 1 in the lake"):
            world.run(1)
    world.run(1)
    assert world.orders() == {1: 10, 2: 10}


def test_money_that_changes_on_the_way_blocks(world):
    world.order(1, 1)
    world.extract(1)
    load(world.site)
    world.warehouse("update raw_shop.orders set amount = amount + 0.0001")
    with pytest.raises(Blocked, match=r"10\.0000 at the source and 10\.0001 in raw"):
        world.finish()


def test_a_damaged_object_is_named_and_its_day_can_be_read_again(world):
    world.order(1, 1)
    world.order(2, 1)
    world.extract(1)
    path, shortened = "shop/orders/dt=2026-03-01/data.parquet", io.BytesIO()
    pq.write_table(world.lake_object("orders", 1).slice(1), shortened)
    world.site.lake.write(path, shortened.getvalue())
    with pytest.raises(Blocked, match=f"{path} is damaged"):
        world.finish()
    world.run(1)
    assert world.orders() == {1: 10, 2: 10}


def test_publish_judges_a_build_that_came_after_the_audit(world):
    world.order(1, 1)
    world.order(2, 2, -1)
    for number in (1, 2):
        world.extract(number)
        load(world.site)
        transform(world.site)
        if number == 1:
            audit(world.site)
    with pytest.raises(Blocked, match="key 2;"):
        publish(world.site)
    assert world.orders() == {}


def test_publish_refuses_a_build_that_did_not_finish(world):
    def dies(flags, environment, manifest):
        raise ConnectionError

    with pytest.raises(ConnectionError):
        transform(world.site, builder=dies)
    with pytest.raises(NotYet, match="did not finish"):
        publish(world.site)

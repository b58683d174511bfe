"""One failure stops only its own tables."""

from datetime import UTC, datetime

import pytest

from daybook.core.errors import KeptBack
from daybook.operations.restore import restore
from daybook.operations.status import read_status
from daybook.operations.verify import verify
from tests.support import oracle
from tests.support.shop import day
from tests.support.two_sources import MARTS, TwoSources


@pytest.fixture
def two(world):
    """Day 1 of both sources is published."""
    sources = TwoSources(world)
    world.order(1, 1, 10)
    sources.fee(1, 1, 3)
    world.extract(1, source="side")
    world.run(1)
    return sources


def kept_back(world):
    return {each.table: each.by for each in read_status(world.site, datetime.now(UTC)).kept_back}


def announced(world):
    return world.warehouse("select tables from daybook.publications order by publication_id desc limit 1")[0][0]


def test_a_mart_over_a_source_that_was_never_run_warns(world):
    TwoSources(world)
    world.order(1, 1, 10)
    world.run(1)
    warnings = read_status(world.site, datetime.now(UTC)).build_warnings
    assert warnings == ["net reads side, which is empty until its first `daybook run`."]


@pytest.mark.long
def test_a_bad_row_of_one_source_keeps_back_only_what_reads_it_also_through_a_restore(world, two):
    two.fee(2, 2, -1)
    with pytest.raises(KeptBack, match=r"1 row of side\.fees fails `fee_not_negative` \(key 2; amount -1\)"):
        world.run_source("side", 2)
    assert world.warehouse("select count(*) from daybook.publications") == [(1,)]

    world.order(2, 2, 20)
    outcome = world.run_source("shop", 2)
    assert "Kept back by `fee_not_negative` of side.fees: net, side_fees" in outcome.summary
    assert two.seen() == {
        "fct_orders": {1: 10, 2: 20},
        "ops_orders": {1: 10, 2: 20},
        "ops_total": {0: 30},
        "side_fees": {1: 3},
        "net": {1: 7},
    }
    assert {"fct_orders", "ops_total"} <= set(announced(world))
    assert "net" not in announced(world)
    status = read_status(world.site, datetime.now(UTC))
    assert [status.sources[name].freshness.latest_day for name in ("shop", "side")] == [day(2), day(1)]

    # The decision is older than the last publication, and no publication has let it through.
    world.decide("quarantine", "fees", 1)
    world.order(3, 3, 30)
    world.run_source("shop", 3)
    published = oracle.dump(world.warehouse_url)
    world.lose_warehouse()
    restore(world.site)
    assert oracle.dump(world.warehouse_url) == published
    assert kept_back(world) == {table: ["`fee_not_negative` of side.fees"] for table in ("net", "side_fees")}
    assert not two.try_run("side", 2)

    world.update("fees", 2, amount=4)
    world.run_source("side", 2)
    assert (two.seen()["side_fees"], two.seen()["net"], kept_back(world)) == ({2: 4}, {2: 16}, {})


@pytest.mark.long
def test_a_broken_model_in_a_group_keeps_back_the_group_and_catches_up(world, two):
    world.edit(
        f"{MARTS}/ops_orders.sql", "amount::int", "(amount * 7 / (amount - 13))::int * 0 + amount::int as amount"
    )
    world.run(1)
    world.order(2, 2, 13)
    with pytest.raises(KeptBack, match=r"(?s)dbt failed on ops_orders.*Kept back: ops_orders, ops_total\."):
        world.run_source("shop", 2)
    assert (world.orders(), two.seen()["ops_total"]) == ({1: 10, 2: 13}, {0: 10})

    two.fee(2, 2, 1)
    world.order(3, 2, 30)
    world.extract(2, reextract=True)
    assert not world.run_source("side", 2).is_held
    assert two.seen()["net"] == {1: 7, 2: 12}

    # The model has missed order 3, whose change has been published and has left its parent's log.
    world.update("orders", 2, when=3, amount=14)
    world.run(3)
    assert two.seen()["ops_orders"] == {1: 10, 2: 14, 3: 30}
    assert not any(each.differs for each in verify(world.site, []))


def test_a_view_in_the_way_keeps_back_only_that_table_and_its_like(world, two):
    world.warehouse("create view public.board as select amount from analytics.net")
    world.edit(f"{MARTS}/net.sql", "::int as amount", "::bigint as amount")
    world.update("orders", 1, when=2, amount=20)
    with pytest.raises(KeptBack, match="board depends on column amount"):
        world.run(2)
    assert (world.orders(), two.seen()["net"]) == ({1: 20}, {1: 7})

    (world.home / MARTS / "net.sql").unlink()
    (world.home / "include/expectations/models/net.yml").unlink()
    world.update("orders", 1, when=3, amount=30)
    with pytest.raises(KeptBack, match="board depends on table"):
        world.run(3)
    assert (world.orders(), kept_back(world)) == ({1: 30}, {"net": ["something in the way of net"]})

    world.warehouse("drop view public.board")
    assert "dropped: net" in world.finish().summary


@pytest.mark.long
def test_a_day_behind_a_shut_gate_patches_only_that_day(world):
    world.order(1, 1)
    world.run(1)
    world.order(2, 2, -1)
    logged = []
    for number in (2, 3, 4):
        world.shop(
            f"insert into orders select {number}00 + n, null, 'paid', null, 'EUR', 1, '2026-03-0{number} 12:00Z'"
            " from generate_series(1, 50) n"
        )
        with pytest.raises(KeptBack):
            world.run(number)
        logged.append(world.warehouse('select count(*) from changes."marts.fct_orders"')[0][0])
    # The bad order is read again in each run, and logged in its old and its new form.
    assert logged == [51, 103, 155]
    world.update("orders", 2, amount=1)
    world.run(4)
    world.assert_matches_source()

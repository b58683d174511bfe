"""Any publication can be read again, compared with, and gone back to."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from daybook.core.errors import Blocked, Refused
from daybook.ledger import archive
from daybook.operations.erasure.erase import erase
from daybook.operations.past import history, retention, since
from daybook.operations.past.rollback import roll_back
from daybook.operations.restore import restore
from daybook.operations.status import read_status
from tests.support import oracle
from tests.support.shop import day
from tests.support.two_sources import MARTS, shown

PEOPLE = (
    "{{ config(unique_key='customer_id') }} select customer_id, email, segment from {{ source('shop', 'customers') }}"
)


def test_the_past_is_shown_and_compared_within_grants_and_erasures(world):
    world.write(f"{MARTS}/people.sql", PEOPLE)
    world.write(f"{MARTS}/secret.sql", "{{ config(grants={'select': ['reader']}) }} select 1 as pay")
    world.customer(1, 1, "=1+1", email="ada@example.com")
    world.order(1, 1, 10)
    world.order(2, 1, 5, currency="GBP")
    world.run(1)
    between = datetime.now(UTC).isoformat()
    world.update("orders", 1, when=2, amount=12)
    world.order(3, 2, 100)
    world.run(2)

    assert shown(world, "people", between) == "customer_id,email,segment\n1,ada@example.com,'=1+1\n"
    assert shown(world, "secret", 1, role="reader") == "pay\n1\n"
    for table, when, cause in [
        ("secret", 1, "analyst may not read"),
        ("nothing", 1, "has no table nothing"),
        ("people", 9, "no publication 9"),
        ("people", "2020-01-01", "Nothing had been published"),
        ("people", "01/02/2026", "neither a publication's number nor a time"),
    ]:
        with pytest.raises(Refused, match=cause):
            shown(world, table, when)

    site = world.site
    with site.warehouse() as db:
        first = history.record_of(site, db, history.find(site.settings, db, "1"))
        found = {each.table: each for each in since.differences(site, db, first, role="analyst")}
    sales = found["dm_sales"]
    assert [(each.group, each.sums["revenue"]) for each in sales.totals] == [("EUR", (10, 112)), ("GBP", (5, 5))]
    assert [(each.day, each.sums["revenue"]) for each in sales.days] == [
        ("2026-03-01", (10, 12)),
        ("2026-03-02", (0, 100)),
    ]
    assert (found["people"].is_empty, found["secret"].rows) == (True, (0, 0))

    erase(site, site.find_table("customers"), "1", "asked to", "tester")
    assert shown(world, "people", 1, is_exact=True) == "customer_id,email,segment\n1,,=1+1\n"
    roll_back(site, "1", "wrong figures", "tester")
    assert world.read("select email from analytics.people") == [(None,)]


@pytest.mark.long
def test_a_rollback_is_atomic_holds_survives_a_restore_and_catches_up(world):
    world.order(1, 1, 10)
    world.run(1)
    first = oracle.dump(world.warehouse_url)
    world.write(f"{MARTS}/extra.sql", "select count(*) from {{ ref('fct_orders') }}")
    world.edit(f"{MARTS}/dm_sales.sql", "as revenue", "* 100 as revenue")
    world.order(2, 2, 20)
    world.run(2)
    second = oracle.dump(world.warehouse_url)

    world.warehouse("create view public.board as select * from analytics.extra")
    with pytest.raises(Blocked, match="board depends"):
        roll_back(world.site, "1", "cents", "tester")
    world.warehouse("drop view public.board")
    create = archive.create_publication

    def crash(*arguments):
        create(*arguments)
        raise KeyboardInterrupt

    with patch.object(archive, "create_publication", crash), pytest.raises(KeyboardInterrupt):
        roll_back(world.site, "1", "cents", "tester")
    assert oracle.dump(world.warehouse_url) == second

    files = world.site.lake.etags("_tables/")
    done = roll_back(world.site, "1", "cents", "tester")
    assert (oracle.dump(world.warehouse_url), world.site.lake.etags("_tables/")) == (first, files)
    assert (done.publication_id, done.days, "extra" in done.tables) == (3, [day(1), day(2)], True)
    assert read_status(world.site, datetime.now(UTC)).sources["shop"].freshness.latest_day == day(1)

    world.lose_warehouse()
    restore(world.site)
    [hold] = world.holds()
    world.order(3, 3, 30)
    assert "tester rolled back to publication 1: cents" in world.run(3).summary
    assert oracle.dump(world.warehouse_url) == first

    world.edit(f"{MARTS}/dm_sales.sql", "* 100 as revenue", "as revenue")
    world.approve(hold)
    world.finish()
    world.assert_matches_source()
    assert "2026-03-02,north,EUR,1,2000" in shown(world, "dm_sales", 2)
    assert shown(world, "dm_sales", 3) == shown(world, "dm_sales", 1)


def test_history_is_kept_as_long_as_the_setting_says(world):
    for number in (1, 2, 3):
        world.write(f"{MARTS}/shaped.sql", f"select {number} as column_{number}")
        world.order(number, number)
        world.run(number)
    world.warehouse(
        "update daybook.publications set published_at = now() - (30 - 10 * publication_id) * interval '1 day'"
    )
    assert retention.forget_old(world.site, datetime.now(UTC) + timedelta(days=999)) == 0

    world.settings = world.settings.model_copy(update={"history_days": 5})
    assert retention.forget_old(replace(world.site), datetime.now(UTC)) == 1
    with pytest.raises(Refused, match="no longer kept"):
        shown(world, "shaped", 1)
    assert shown(world, "shaped", 2) == "column_2\n2\n"
    assert len(shown(world, "fct_orders", 2).splitlines()) == 3

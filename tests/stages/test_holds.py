"""Checks that hold or alert, and the page that shows them."""

from datetime import UTC, datetime

import pytest

from daybook.core.errors import Blocked
from daybook.operations import decisions
from daybook.web import health, publications
from tests.support.shop import day

SUITE = "include/expectations/shop/orders.yml"


def mondays(world, last):
    """Fifty orders on each of the Mondays 2, 9, 16 and 23 March, and so many on the 30th."""
    for number, count in {2: 50, 9: 50, 16: 50, 23: 50, 30: last}.items():
        rows = (
            f"select {number}00 + n, null, 'placed', null, 'EUR', 0, '2026-03-{number} 12:00Z'"
            f" from generate_series(1, {count}) n"
        )
        world.shop(f"insert into orders {rows}")
    world.run(1, 29)


def alerts(world):
    return [title for (title,) in world.warehouse("select title from daybook.incidents order by incident_id")]


@pytest.mark.parametrize(
    ("orders", "is_scheduled", "closed", "expected"),
    [
        (31, True, "[]", []),
        (30, True, "[]", ["[dev] `volume` of shop.orders needs a look"]),
        (0, False, "[]", []),
        (0, True, "[2026-03-30]", []),
    ],
)
def test_a_quiet_day_is_published_and_alerts_only_on_a_scheduled_open_day(
    storage, orders, is_scheduled, closed, expected
):
    with storage.world(closed_days=closed) as world:
        mondays(world, orders)
        assert not world.run(30, is_scheduled=is_scheduled).is_held
        assert alerts(world) == expected


@pytest.mark.long
def test_a_collapse_is_held_through_later_runs_until_it_is_approved(world):
    mondays(world, 10)
    summary = world.run(30, is_scheduled=True).summary
    assert "2026-03-30 has 10 rows of shop.orders, 80% below the usual 50 of a Monday" in summary
    assert world.run(30, 31).is_held
    assert (len(world.orders()), alerts(world)) == (200, ["[dev] Hold 1 keeps data back"])
    world.revoke(world.approve(1))
    assert world.finish().is_held
    world.approve(1)
    world.finish()
    assert len(world.orders()) == 210
    assert world.warehouse("select count(*) from daybook.incidents where closed_at is null") == [(0,)]


def test_a_rule_judges_only_the_days_that_it_holds_for_and_an_approval_only_its_check(world):
    rule = (
        "{name: capped, severity: hold, since: 2026-03-02, type: expect_column_values_to_be_between, kwargs: "
        "{column: amount, min_value: 1, max_value: 100}}"
    )
    world.edit(SUITE, "checks:\n", f"checks:\n  - {rule}\n")
    world.order(1, 1, 500)
    assert not world.run(1).is_held
    world.order(2, 2, -1)
    with pytest.raises(Blocked):
        world.run(2)
    world.approve(*world.holds())
    with pytest.raises(Blocked, match="amount_not_negative"):
        world.finish()


def test_one_decision_can_cover_every_row_that_fails_a_check(world):
    world.shop(
        "insert into orders select n, null, 'paid', null, 'EUR', -1, '2026-03-01 12:00Z' from generate_series(1, 30) n"
    )
    with pytest.raises(Blocked, match="daybook accept orders --check amount_not_negative"):
        world.run(1)
    with world.site.warehouse() as db:
        keys = decisions.failing_keys(db, world.site.find_table("orders"), "amount_not_negative")
    world.decide("accept", "orders", *keys)
    world.finish()
    assert len(world.orders()) == 30


def test_a_comparison_on_a_page_names_no_person(world):
    world.write(
        "dbt_project/models/marts/spent.sql", "select email as currency, 1 as n from {{ source('shop', 'customers') }}"
    )
    world.run(1)
    world.insert("customers", 2, customer_id=1, email="ada@example.com")
    world.run(2)
    shown = publications.render_below(world.site, "1").decode()
    assert ("Total [personal]" in shown, "ada@" in shown) == (True, False)


def test_the_health_page_shows_days_checks_and_decisions(world):
    world.order(1, 1)
    world.run(1, 2)
    table = world.site.find_table("orders")
    decisions.decide(world.site, lambda db: decisions.quarantine(db, table, ["1"]), "<b>a test order</b>", "tester")
    world.order(2, 4, -1)
    with pytest.raises(Blocked):
        world.run(4)
    shown = health.render(world.site, datetime(2026, 3, 5, 12, tzinfo=UTC)).decode()
    for state, number in (("published", 2), ("missing", 3), ("blocked", 4)):
        assert f'title="{day(number)}: {state}"' in shown
    assert "&lt;b&gt;a test order&lt;/b&gt;" in shown
    assert 'class="bad">late<' in shown
    assert "<td>2</td><td>-1.0000</td>" in shown
    assert "by `amount_not_negative` of shop.orders" in shown

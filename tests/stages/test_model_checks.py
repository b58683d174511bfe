"""Suites, volume checks and decisions on a user's own models, and on rows that fail a dbt test."""

import pytest

from daybook.core.errors import KeptBack, Refused
from daybook.operations.restore import restore
from daybook.operations.verify import verify

MARTS = "dbt_project/models/marts"
SUITES = "include/expectations/models"
SMALL = """checks:
  - {name: small, severity: block, type: expect_column_values_to_be_between, kwargs: {column: twice, max_value: 100}}
"""


def test_a_marts_rows_can_be_accepted_and_quarantined_as_they_are(world):
    world.write(
        f"{MARTS}/doubled.sql",
        """{{ config(unique_key='order_id') }}
        select order_id, (amount * 2)::int as twice from {{ touched(ref('fct_orders'), 'order_id') }}""",
    )
    world.write(f"{MARTS}/total.sql", "select sum(twice), now() as built_at from {{ ref('doubled') }}")
    world.write(f"{SUITES}/doubled.yml", SMALL)
    for order_id, amount in {1: 10, 2: 60, 3: 70}.items():
        world.order(order_id, 1, amount)
    with pytest.raises(KeptBack, match=r"2 rows of doubled fail `small` \(keys 2, 3; twice 120, 140\)") as raised:
        world.run(1)
    assert "daybook quarantine doubled 2 3" in str(raised.value)

    world.decide("accept", "doubled", 2)
    quarantine = world.decide("quarantine", "doubled", 3)
    world.finish()
    assert (world.read("select sum from analytics.total"), len(world.orders())) == ([(140,)], 3)
    assert "doubled" in [each.table for each in verify(world.site, []) if not each.differs]

    world.lose_warehouse()
    restore(world.site)
    world.update("orders", 2, when=2, amount=61)
    world.revoke(quarantine)
    with pytest.raises(KeptBack, match=r"keys 2, 3; twice 122, 140"):
        world.run(2)


def test_rows_that_fail_dbt_tests_can_be_decided_and_personal_values_stay_unsaid(world):
    world.write(
        "dbt_project/models/staging/people.sql",
        """{{ config(materialized='view') }}
        select customer_id as id, upper(split_part(email, '@', 1)) as handle, segment, now() as seen_at
        from {{ source('shop', 'customers') }}""",
    )
    world.write(f"{MARTS}/segments.sql", "select id, segment from {{ ref('people') }}")
    world.write(
        "dbt_project/models/staging/people.yml",
        """models: [{name: people, columns: [
            {name: id, data_tests: [unique]},
            {name: segment, data_tests: [not_null]},
            {name: handle, data_tests: [{accepted_values: {name: known_handle, arguments: {values: [ADA]}}}]}]}]""",
    )
    world.write("dbt_project/tests/no_vip.sql", "select * from {{ ref('segments') }} where segment = 'vip'")
    world.customer(1, 1, None, email="ada@example.com")
    world.customer(2, 1, "vip", email="grace@example.com")
    with pytest.raises(KeptBack) as raised:
        world.run(1)
    message = str(raised.value)
    assert "1 row of people fails `not_null_people_segment` (key 1; segment null)" in message
    assert "`known_handle` (key 2; handle [personal])" in message
    assert "grace" not in message.lower()
    [digest] = world.warehouse("select keys[1]::json ->> 'row' from daybook.findings where check_name = 'no_vip'")[0]

    world.decide("quarantine", "people", 1)
    world.decide("accept", "people", 2)
    world.decide("accept", "segments", digest)
    world.finish()
    assert world.read("select * from analytics.segments") == [(2, "vip")]

    world.write("dbt_project/tests/few.sql", "select count(*) from {{ ref('segments') }}")
    with pytest.raises(KeptBack, match="segments fails `few`") as raised:
        world.finish()
    assert "have the test select their key" in str(raised.value)
    with pytest.raises(Refused, match="nothing to accept"):
        world.decide("accept", "segments", digest)


@pytest.mark.long
def test_a_groups_volume_hold_outlasts_its_sources_publications(world):
    world.write(f"{MARTS}/groups.yml", "groups: [{name: ops, owner: {name: operations}}]")
    world.write(
        f"{MARTS}/northern.sql",
        """{{ config(group='ops', meta={'day_column': 'order_date'}) }}
        select order_id, order_date from {{ ref('fct_orders') }} where region = 'north'""",
    )
    world.write(f"{SUITES}/northern.yml", "volume: [{}]")
    for number in (2, 9, 16, 23, 30):
        region = "south" if number == 30 else "north"
        world.shop(
            f"insert into orders select {number}00 + n, null, 'placed', '{region}', 'EUR', 0, '2026-03-{number} 12:00Z'"
            " from generate_series(1, 30) n"
        )
    world.run(1, 29)
    assert "0 rows of northern, 100% below" in world.run(30, is_scheduled=True).summary
    world.order(1, 31)
    assert world.run(31).is_held
    assert (len(world.orders()), world.read("select count(*) from analytics.northern")) == (151, [(120,)])
    world.approve(*world.holds())
    world.finish()
    assert world.read("select count(*) from analytics.northern") == [(121,)]

"""A build leaves out what no change can reach, and nothing else."""

import re

import pytest

from daybook.core.errors import KeptBack

MARTS = "dbt_project/models/marts"
PRODUCTS = "select count(*) as products from {{ source('shop', 'products') }}"
RATE = "select rate from outside.rates"
# Each gives something else once the rate has changed, though none of its parents has.
UNSTEADY = {
    "by_its_name": RATE,
    "by_a_source": "select rate from {{ source('outside', 'rates') }}",
    "by_a_function": "select outside.rate() as rate",
    "by_an_operator": "select operator(outside.###) 1 as rate",
    "by_a_catalog": "select obj_description('outside.rates'::text::regclass, 'pg_class')::int as rate",
    "by_a_macro": "select {{ looked_up() }} as rate",
    "by_a_hook": "{{ config(post_hook='update {{ this }} set rate = (" + RATE + ")') }} select 0 as rate",
    "by_a_parent": "select rate from {{ ref('by_its_name') }}",
}
MACROS = f"""
{{% macro looked_up() %}} {{{{ return(adapter.dispatch('asked')()) }}}} {{% endmacro %}}
{{% macro default__asked() %}} {{{{ return(run_query('{RATE}')[0][0] if execute else 0) }}}} {{% endmacro %}}
"""
SUITE = """checks:
  - {name: some, severity: block, type: expect_column_values_to_be_between, kwargs: {column: products, min_value: 1}}
"""


def visited(world):
    return set(re.findall(r"^\| `(\w+)`", world.built, re.MULTILINE))


def set_rate(world, rate):
    world.warehouse(f"update outside.rates set rate = {rate}")
    world.warehouse(f"create or replace function outside.rate() returns int immutable return {rate}")
    world.warehouse(f"comment on table outside.rates is '{rate}'")


def test_only_what_cannot_have_changed_is_left_out(world):
    world.warehouse("create schema outside; create table outside.rates as select 0 as rate")
    set_rate(world, 1)
    world.warehouse("create function outside.times(int) returns int return $1 * outside.rate()")
    world.warehouse("create operator outside.### (rightarg = int, function = outside.times)")
    world.write("dbt_project/macros/rates.sql", MACROS)
    world.write(f"{MARTS}/outside.yml", "sources: [{name: outside, tables: [{name: rates}]}]")
    world.write("dbt_project/tests/rate_is_low.sql", f"{RATE} where rate > 2")
    counting = f"{{{{ config(fail_calc='count(*) + ({RATE}) / 3') }}}}"
    world.write("dbt_project/tests/counts_the_rate.sql", counting + " select from {{ ref('counted') }} where false")
    others = {
        "counted": PRODUCTS,
        "lost": PRODUCTS,
        "stamped": "select $$now$$::timestamptz as at",
        "dated": "select '{{ var('run_date') }}'::date as day",
    }
    for name, select in (UNSTEADY | others).items():
        world.write(f"{MARTS}/{name}.sql", select)
    world.order(1, 1)
    world.run(1)

    set_rate(world, 2)
    world.warehouse("drop table marts.lost")
    world.order(2, 2)
    world.run(2)
    assert {"fct_orders", "lost", "stamped", "dated"} <= visited(world)
    assert visited(world).isdisjoint({"counted", "dim_product", "dim_customer", "order_statuses"})
    for name in UNSTEADY:
        assert world.read(f"select rate from analytics.{name}") == [(2,)], name
    world.assert_matches_source()

    set_rate(world, 3)
    world.write("include/expectations/models/counted.yml", SUITE)
    with pytest.raises(KeptBack, match="rate_is_low") as raised:
        world.run(3)
    assert "1 row of counted fails `some`" in str(raised.value)
    assert "counts_the_rate" in str(raised.value)


@pytest.mark.long
def test_a_variable_of_the_environment_counts_as_part_of_the_project(world, monkeypatch):
    world.edit("dbt_project/dbt_project.yml", "flags:", "vars: {rate: \"{{ env_var('RATE') }}\"}\nflags:")
    world.write(f"{MARTS}/rated.sql", "select {{ var('rate') }} as rate")
    for number in (1, 2):
        monkeypatch.setenv("RATE", str(number))
        world.run(number)
        assert world.read("select rate from analytics.rated") == [(number,)]
    world.run(3)
    assert "rated" not in visited(world)


@pytest.mark.long
def test_a_test_that_failed_or_warned_runs_again_though_nothing_has_changed(world):
    world.write("dbt_project/tests/warns.sql", "{{ config(severity='warn') }} select * from {{ ref('dim_product') }}")
    world.write("dbt_project/tests/fails.sql", "select 1 from {{ ref('dim_product') }}")
    world.insert("products", 1, product_id=1, sku="a")
    for number in (1, 2):
        with pytest.raises(KeptBack, match="fails"):
            world.run(number)
        [(warnings,)] = world.warehouse("select warnings from daybook.builds order by build_id desc limit 1")
        assert "dbt warns of warns" in warnings[0]
    assert "dim_product" not in visited(world)

"""An analyst's own marts."""

import pytest

from daybook.core.errors import Blocked
from daybook.transform import dbt
from tests.support.shop import query

MART = "dbt_project/models/marts/spend.sql"
PLAIN = (
    "{{ config(unique_key='customer_id') }} select customer_id, sum(amount) as spent from {{ ref('fct_orders') }}"
    " group by 1"
)
INCREMENTAL = PLAIN.replace("ref('fct_orders')", "touched(ref('fct_orders'), 'customer_id')")


@pytest.fixture
def customers(world):
    world.order(1, 1, 10, customer_id=1)
    world.order(2, 1, 20, customer_id=2)
    world.run(1)
    return world


def spend(world):
    return world.read("select * from analytics.spend order by 1")


@pytest.mark.parametrize(("model", "rows_rebuilt"), [(PLAIN, "SELECT 2"), (INCREMENTAL, "INSERT 0 1")])
def test_a_mart_that_is_one_select_gets_its_history_and_loses_what_vanishes(customers, model, rows_rebuilt):
    customers.write(MART, model)
    customers.run(2)
    assert spend(customers) == [(1, 10), (2, 20)]
    customers.update("orders", 2, when=3, customer_id=3)
    customers.run(3)
    assert spend(customers) == [(1, 10), (3, 20)]
    assert f"| `spend` | {rows_rebuilt} |" in customers.built

    customers.order(3, 4, customer_id=None)
    with pytest.raises(Blocked, match="neither null nor repeated"):
        customers.run(4)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (
            "{{ config(unique_key='currency') }} select currency from {{ ref('fct_orders') }}",
            "neither null nor repeated",
        ),
        (
            "{{ config(unique_key='at', meta={'day_column': 'at'}) }} select timestamptz '2026-03-01' as at",
            "not one of its columns of type date",
        ),
    ],
)
def test_a_mart_without_a_sound_key_or_day_column_is_refused(customers, model, cause):
    customers.write(MART, model)
    with pytest.raises(Blocked, match=cause):
        customers.run(2)
    assert customers.read("select to_regclass('analytics.spend')") == [(None,)]


def test_a_changed_model_or_macro_is_rebuilt_whole_with_its_descendants_and_gated(customers):
    staging = "dbt_project/models/staging/shop/stg_shop__orders.sql"
    customers.write("dbt_project/macros/rate.sql", "{% macro rate() %}2{% endmacro %}")
    customers.edit(staging, "orders.amount,", "orders.amount * {{ rate() }} as amount,")
    customers.run(2)
    assert customers.read("select revenue_to_date from analytics.dm_sales_cumulative") == [(60,)]
    customers.edit("dbt_project/macros/rate.sql", "2", "-1")
    with pytest.raises(Blocked, match=r"2 rows of shop\.orders fail `amount_not_negative`"):
        customers.run(3)
    assert customers.orders() == {1: 20, 2: 40}


def test_a_deleted_mart_is_no_longer_published(customers):
    customers.write(MART, PLAIN)
    customers.run(2)
    (customers.home / MART).unlink()
    assert customers.run(2).summary == "publication 3: no row changed; dropped: spend"
    assert customers.read("select tables from daybook.publications where publication_id = 3") == [(["spend"],)]
    assert customers.read("select to_regclass('analytics.spend')") == [(None,)]


def test_a_project_may_name_its_own_schemas(customers):
    rule = "{% macro generate_schema_name(name, node) %}own_{{ name or 'rest' }}{% endmacro %}"
    customers.write("dbt_project/macros/schemas.sql", rule)
    customers.order(3, 2, 30)
    customers.run(2)
    assert customers.warehouse("select count(*) from own_marts.fct_orders") == [(3,)]
    customers.assert_matches_source()

    customers.edit("dbt_project/macros/schemas.sql", "own_", "{{ target.schema }}_")
    variables = dbt.project_environment(customers.settings) | dbt.login_environment(customers.analyst_url)
    own = ["run", "--quiet", "--select=+dim_product", "--no-defer", f"--target-path={customers.home / 'own'}"]
    assert dbt.run(own, variables).success
    assert query(customers.analyst_url, "select count(*) from analyst_marts.dim_product") == [(0,)]


def test_columns_change_under_a_view_and_a_view_in_the_way_is_named(customers):
    customers.write(MART, INCREMENTAL)
    customers.run(2)
    customers.warehouse("create view analytics.board as select spent from analytics.spend")
    customers.edit(MART, " as spent", " as spent, count(*) as orders")
    customers.run(2)
    assert spend(customers) == [(1, 10, 1), (2, 20, 1)]
    assert len(customers.read("select * from analytics.board")) == 2

    customers.edit(MART, "sum(amount) as spent, count(*) as orders", "sum(amount)::text as spent")
    with pytest.raises(Blocked, match=r"view analytics\.board"):
        customers.run(2)
    customers.warehouse("drop view analytics.board")
    customers.run(2)
    assert spend(customers) == [(1, "10.0000"), (2, "20.0000")]

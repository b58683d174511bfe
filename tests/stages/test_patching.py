"""A model that reads through touched() always equals a rebuild."""

import pytest

from daybook.operations.verify import Comparison, verify
from tests.support.shop import day

MARTS = "dbt_project/models/marts"
ORDERS = "{{ touched(ref('fct_orders'), 'order_id') }}"
BY_CUSTOMER = "{{ touched(ref('fct_orders'), 'customer_id') }}"

# Each model's key and SQL, and why it is built whole. None if it is patched.
MODELS = {
    "aliased": ("order_id", f"select o.order_id, o.amount from {ORDERS} as o", None),
    "nth_of_customer": (
        "customer_id, order_id",
        f"select customer_id, order_id, rank() over (partition by customer_id order by order_id) from {BY_CUSTOMER}",
        None,
    ),
    "from_raw": ("order_id", "select order_id, amount from {{ touched(source('shop', 'orders'), 'order_id') }}", None),
    "with_lines": (
        "order_id",
        f"""select order_id, count(l.product_id) as lines from {ORDERS} o
        left join {{{{ touched(ref('fct_order_items'), 'order_id') }}}} l using (order_id) group by 1""",
        None,
    ),
    "two_keys": (
        "order_id",
        f"""select o.order_id, c.segment from {ORDERS} o
        left join {{{{ touched(ref('dim_customer'), 'customer_id') }}}} c using (customer_id)""",
        "joins two touched inputs on other than their key",
    ),
    "share": (
        "order_id",
        f"select order_id, amount / (select sum(amount) from {{{{ ref('fct_orders') }}}}) as share from {ORDERS}",
        "reads marts.fct_orders plainly, which has changed",
    ),
    "commented": (
        "order_item_id",
        """select i.order_item_id, p.name from {{ touched(ref('fct_order_items'), 'order_item_id') }} i
        -- not {{ touched(ref('dim_product'), 'product_id') }}
        join {{ ref('dim_product') }} p using (product_id)""",
        "reads marts.dim_product plainly, which has changed",
    ),
    "ranked": (
        "order_id",
        f"select order_id, row_number() over (partition by customer_id order by order_id) as nth from {ORDERS}",
        "has a window that crosses its key",
    ),
    "aged": ("order_id", f"select order_id, current_date > order_date as is_old from {ORDERS}", "calls current_date"),
    "largest": ("order_id", f"select order_id from {ORDERS} order by amount desc limit 1", "has a limit"),
}


def published(world):
    return {name: world.read(f"select * from analytics.{name} order by 1, 1") for name in MODELS}


def test_a_model_is_patched_only_if_that_equals_a_rebuild_and_else_the_run_says_why(world):
    for name, (key, select, _) in MODELS.items():
        world.write(f"{MARTS}/{name}.sql", f"{{{{ config(unique_key='{key}') }}}}\n{select}")
    world.customer(7, 1, "vip")
    world.insert("products", 1, product_id=1, sku="a", name="Old name")
    world.order(101, 1, 10, customer_id=7)
    world.line(1, 101, 1)
    world.run(1)
    world.order(102, 2, 30, customer_id=7)
    world.update("products", 1, 2, name="New name")
    world.run(2)

    for name, (_, _, reason) in MODELS.items():
        if reason:
            assert f"`{name}` is built whole, because it {reason}" in world.built
        else:
            assert f"| `{name}` | INSERT" in world.built
    patched = published(world)
    world.run(2, full_refresh=True)
    assert {name: sorted(rows) for name, rows in patched.items()} == {
        name: sorted(rows) for name, rows in published(world).items()
    }


def test_a_raw_row_that_moves_or_goes_touches_the_key_that_it_had(world):
    spent = "select customer_id, sum(amount) from {} where customer_id is not null group by 1"
    touched = spent.format("{{ touched(source('shop', 'orders'), 'customer_id') }}")
    world.write(f"{MARTS}/spent.sql", "{{ config(unique_key='customer_id') }}" + touched)
    world.write(
        f"{MARTS}/by_update.sql",
        """{{ config(materialized='incremental', unique_key='day', meta={'day_column': 'day'}) }}
        select updated_at::date as day, count(*) from {{ source('shop', 'orders') }}
        {% if is_incremental() %} where updated_at::date = '{{ var("run_date") }}' {% endif %} group by 1""",
    )
    for order in (1, 2, 3, 4):
        world.order(order, 1, 10, customer_id=order, updated_at=None)
    world.run(1)
    world.update("orders", 1, when=2, customer_id=3)
    world.delete("orders", 2)
    world.reconcile()
    assert "built whole" not in world.built
    assert world.read("select * from analytics.spent order by 1") == [(3, 20), (4, 10)]
    assert world.read("select * from analytics.by_update order by 1") == [(day(2), 1), (None, 2)]


def test_each_of_the_demos_models_that_grows_is_patched(world):
    world.order(1, 1)
    world.run(1)
    world.order(2, 2)
    world.run(2)
    # The open day's table is as small as that day.
    others = [line for line in world.built.splitlines() if "dm_sales_today" not in line]
    assert [line for line in others if "SELECT" in line or "built whole" in line] == []


@pytest.mark.long
def test_a_changed_variable_macro_or_seed_rebuilds_only_the_models_that_it_reaches(world, monkeypatch):
    taxed = "select order_id, amount * {{ env_var('VAT') }} as vat, amount * {{ fee() }} as fee from " + ORDERS
    world.write(f"{MARTS}/taxed.sql", "{{ config(unique_key='order_id') }}" + taxed)
    world.write("dbt_project/macros/fee.sql", "{% macro fee() %}1{% endmacro %}")
    monkeypatch.setenv("VAT", "0.1")
    world.order(1, 1, 10)
    world.run(1)

    monkeypatch.setenv("VAT", "0.2")
    world.run(2)
    assert world.read("select vat, fee from analytics.taxed") == [(2, 10)]

    world.edit("dbt_project/macros/fee.sql", "1", "3")
    world.run(3)
    assert world.read("select vat, fee from analytics.taxed") == [(2, 30)]
    assert "| `fct_orders` | INSERT" in world.built

    world.edit("dbt_project/seeds/order_statuses.csv", "\npaid,paid", "\npaid,cancelled")
    world.run(4)
    assert world.read("select business_date from analytics.dm_sales") != [(day(1),)]
    assert "| `dim_product` | INSERT" in world.built


def test_verify_finds_a_model_whose_touch_misses_a_change(world):
    select = f"select o.order_id, c.segment from {ORDERS} o join {{{{ ref('dim_customer') }}}} c using (customer_id)"
    never = "{% call touch() %} select customer_id from {{ changes(ref('dim_customer')) }} where false {% endcall %}"
    world.write(f"{MARTS}/careless.sql", f"{{{{ config(unique_key='order_id') }}}} {never} {select} where is_current")
    world.customer(7, 1, "new")
    world.order(1, 1, customer_id=7)
    world.run(1)
    world.update("customers", 7, when=2, segment="vip")
    world.run(2)
    compared = verify(world.site, [])
    assert len(compared) == 14
    assert [each for each in compared if each.differs] == [Comparison("careless", 1, 1)]
    assert world.warehouse("select title from daybook.incidents") == [("[dev] careless differed from a rebuild",)]
    world.finish()
    assert world.read("select * from analytics.careless") == [(1, "vip")]


def test_a_windowed_model_writes_only_the_days_that_changed_whatever_it_reads(world):
    stamps = """{{ is_incremental() }} as was_incremental, now() as at, '{{ run_started_at }}'::timestamptz as run_at,
        {% if is_incremental() %} date '{{ var("run_date") }}' {% else %} null::date {% endif %} as run_for"""
    for kind in ("view", "table"):
        world.write(
            f"dbt_project/models/{kind}_of_orders.sql",
            f"{{{{ config(materialized='{kind}') }}}}"
            " select amount, created_at::date as day from {{ source('shop', 'orders') }}",
        )
        world.write(
            f"{MARTS}/over_{kind}.sql",
            f"""{{{{ config(materialized='incremental', unique_key='day') }}}}
            with final as (
                select day, sum(amount), {stamps} from {{{{ ref('{kind}_of_orders') }}}}
                {{% if is_incremental() %}} where day = '{{{{ var("run_date") }}}}' {{% endif %}} group by day
            )
            select * from final""",
        )
    for number in (1, 2, 3):
        world.order(number, number, 10)
    world.run(1, 3)
    world.update("orders", 2, when=4, amount=20)
    world.order(4, 4, 40)
    world.delete("orders", 3)
    world.extract(3, reextract=True)
    world.run(4)
    for kind in ("view", "table"):
        stamped = "at > min(at) over (), run_at > min(run_at) over ()"
        assert world.read(
            f"select day, sum, was_incremental, run_for, {stamped} from analytics.over_{kind} order by 1"
        ) == [
            (day(1), 10, False, None, False, False),
            (day(2), 20, True, day(2), True, True),
            (day(4), 40, True, day(4), True, True),
        ]
    assert "`over_view` is" not in world.built
    assert "`over_table` is computed whole to find the days that differ" in world.built
    assert verify(world.site, ["over_view"]) == [Comparison("over_view", 0, 0)]

    world.edit("dbt_project/models/view_of_orders.sql", "select amount", "select 2 * amount as amount")
    world.edit("dbt_project/models/table_of_orders.sql", "select amount", "select amount::float8 / 3 as amount")
    world.finish()
    assert world.read("select sum(sum) from analytics.over_view") == [(140,)]
    assert world.read("select sum from analytics.over_table order by day limit 1") == [(10 / 3,)]

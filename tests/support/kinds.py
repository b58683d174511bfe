"""A model of each kind that the demo lacks, for random histories, with what each must hold after any publication."""

from tests.support.shop import day

FOLDER = "path:models/marts/kinds"
BY_DAY = """{{{{ config(materialized='incremental', unique_key='day') }}}}
    select day, {} from {{{{ ref('k_orders') }}}}
    {{% if is_incremental() %}} where day = '{{{{ var("run_date") }}}}' {{% endif %}} group by day"""
MODELS = {
    "k_orders": """{{ config(materialized='view') }}
        select order_id, amount, created_at::date as day from {{ source('shop', 'orders') }}""",
    "k_plain": "select day, sum(amount) from {{ ref('k_orders') }} group by day",
    "k_windowed": BY_DAY.format("sum(amount)"),
    # Its days depend on each other, so they are found by comparing.
    "k_running": BY_DAY.format("sum(sum(amount)) over (order by day)"),
    "k_log": """{{ config(materialized='incremental', incremental_strategy='append') }}
        select date '{{ var("run_date") }}' as day, count(*) from {{ ref('k_orders') }}""",
    "k_people": "select customer_id as id, email as address from {{ source('shop', 'customers') }}",
    "k_history": "select order_id, amount, dbt_valid_to from {{ ref('k_snapshot') }}",
}
SNAPSHOT = """{% snapshot k_snapshot %}
{{ config(unique_key='order_id', strategy='check', check_cols=['amount'], hard_deletes='invalidate') }}
select order_id, amount from {{ ref('k_orders') }}
{% endsnapshot %}"""
SUMS = "select created_at::date, sum(amount) from lake.orders group by 1 order by 1"
EXPECTED = {
    "select * from analytics.k_plain order by 1": SUMS,
    "select * from analytics.k_windowed order by 1": SUMS,
    "select * from analytics.k_running order by 1": f"select d, sum(s) over (order by d) from ({SUMS}) sums (d, s)",
    "select order_id, amount from analytics.k_history where dbt_valid_to is null order by 1": (
        "select order_id, amount from lake.orders order by 1"
    ),
}


class Kinds:
    def __init__(self, world):
        self.world = world
        self.logged = []
        for name, text in MODELS.items():
            world.write(f"dbt_project/models/marts/kinds/{name}.sql", text)
        world.write("dbt_project/snapshots/k_snapshot.sql", SNAPSHOT)

    def check(self):
        """The shop's schema `lake` holds the rows that were published."""
        for published, expected in EXPECTED.items():
            assert self.world.read(published) == self.world.shop(expected), published
        logged = self.world.read("select * from analytics.k_log order by 1")
        assert len(dict(logged)) == len(logged)
        assert set(logged) >= set(self.logged)
        self.logged = logged

    def check_days(self, last):
        assert [each for each, _ in self.logged] == [day(number) for number in range(1, last + 1)]

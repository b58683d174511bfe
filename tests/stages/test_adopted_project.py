"""A dbt project that was written without Daybook, and has none of its hooks."""

import shutil

from daybook.operations.project.adoption import adopt
from daybook.operations.restore import restore
from daybook.transform import published_names

PROJECT = {
    "dbt_project.yml": """
name: acme
profile: acme
config-version: 2
vars: {run_date: "1999-01-01"}
on-run-end: ["create table if not exists staging.ends as select date '{{ var('end_date') }}' as day"]
models:
  acme:
    marts: {+materialized: table, finance: {+schema: finance}}
""",
    "macros/names.sql": """{% macro generate_schema_name(name, node) -%}
        {{ target.schema }}{{ '_' ~ name if name }}
    {%- endmacro %}""",
    "seeds/rates.csv": "currency,rate\nEUR,2\n",
    "models/staging/sources.yml": "sources: [{name: shop, schema: public, tables: [{name: orders}]}]",
    "models/staging/orders.sql": "select order_id, currency, amount from {{ source('shop', 'orders') }}",
    "models/marts/finance/revenue.sql": """select sum(amount * rate) as revenue, date '{{ var("run_date") }}' as day
        from {{ ref('orders') }} join {{ ref('rates') }} using (currency)""",
    "models/marts/sizes_v1.sql": "{{ config(materialized='view') }} select count(*) from {{ ref('orders') }}",
    "models/marts/sizes_v2.sql": "{{ config(materialized='materialized_view') }} select * from {{ ref('orders') }}",
    "models/marts/sizes.yml": "models: [{name: sizes, latest_version: 2, versions: [{v: 1}, {v: 2}]}]",
}


def test_it_is_published_as_it_is_and_restored(world, tmp_path):
    for name, text in PROJECT.items():
        world.write(f"acme/{name}", text)
    adopt(tmp_path / "new", world.home / "acme")
    for folder in ("dbt_project", "include/expectations"):
        shutil.rmtree(world.home / folder)
    shutil.copytree(tmp_path / "new" / "dbt_project", world.home / "dbt_project")

    def published():
        tables = ("staging_finance.revenue", "analytics.sizes_v1", "analytics.sizes_v2")
        return [world.read(f"select row(t.*)::text from {table} t") for table in tables]

    world.order(1, 1, 10)
    world.run(1)
    world.update("orders", 1, when=2, amount=30)
    world.run(2)
    expected = [[("(60.0000,2026-03-02)",)], [("(1)",)], [("(1,EUR,30.0000)",)]]
    assert published() == expected
    assert published_names.of(world.settings) == ["sizes_v1", "sizes_v2", "staging_finance.revenue"]
    assert world.warehouse("select day::text from staging.ends") == [("2026-03-01",)]

    world.warehouse("drop schema staging_finance, private_staging_finance cascade")
    restore(world.site)
    assert published() == expected

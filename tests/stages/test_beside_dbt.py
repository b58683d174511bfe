"""The same models under Daybook, and under plain `dbt build` once a day."""

import json
import random

import pytest

from daybook.operations.verify import verify
from daybook.transform import dbt
from tests.support.shop import day, query

DAYS = 10
INCREMENTAL = "{{{{ config(materialized='incremental', on_schema_change='append_new_columns', {}) }}}}\n{}"
NEWER = "{% if is_incremental() %} where updated_at > (select max(updated_at) from {{ this }}) {% endif %}"
LATEST = "select * from {{ ref('paid') }} " + NEWER

MODELS = {
    "base": "{{ config(materialized='view') }} select * from {{ source('plain', 'orders') }}",
    "paid": """{{ config(materialized='ephemeral') }}
        select order_id, amount, created_at::date as day, coalesce(updated_at, created_at) as updated_at
        from {{ ref('base') }} where amount > 0""",
    "as_of": """{{ config(materialized='table') }}
        select order_id, date '{{ var('run_date') }}' - day as age from {{ ref('paid') }}""",
    "merged": INCREMENTAL.format("incremental_strategy='merge', unique_key='order_id'", LATEST),
    "replaced": INCREMENTAL.format("incremental_strategy='delete+insert', unique_key='order_id'", LATEST),
    "appended": INCREMENTAL.format("incremental_strategy='append'", LATEST),
    "daily": INCREMENTAL.format(
        "incremental_strategy='delete+insert', unique_key='on_day'",
        "select date '{{ var('run_date') }}' as on_day, order_id, amount from {{ ref('merged') }}",
    ),
    "history": """{{ config(materialized='table') }}
        select order_id, amount, dbt_valid_from, dbt_valid_to from {{ ref('snapped') }}""",
}
# Plain dbt misses this one's late changes, so it is held against a rebuild.
WINDOWED = INCREMENTAL.format(
    "unique_key='day'",
    """select created_at::date as day, sum(amount) from {{ source('plain', 'orders') }}
    {% if is_incremental() %} where created_at::date = '{{ var("run_date") }}' {% endif %} group by 1""",
)
SNAPSHOT = """{% snapshot snapped %}
{{ config(unique_key='order_id', strategy='timestamp', updated_at='updated_at') }}
select order_id, amount, updated_at::timestamp as updated_at from {{ ref('paid') }}
{% endsnapshot %}"""
SOURCES = "sources: [{name: plain, schema: raw_shop, tables: [{name: orders}]}]"


def write_projects(world):
    for project in ("dbt_project", "plain"):
        for name, text in MODELS.items():
            world.write(f"{project}/models/marts/{name}.sql", text)
        world.write(f"{project}/models/plain.yml", SOURCES)
        world.write(f"{project}/snapshots/snapped.sql", SNAPSHOT)
    world.write("dbt_project/models/marts/windowed.sql", WINDOWED)
    world.write("plain/dbt_project.yml", "{name: plain, profile: daybook, config-version: 2}")


def build_with_plain_dbt(world, number):
    """As the analyst, in the analyst's schema."""
    variables = dbt.project_environment(world.settings) | dbt.login_environment(world.analyst_url)
    variables |= {"DBT_PROJECT_DIR": str(world.home / "plain"), "DBT_DEFER": "false", "PGOPTIONS": "-c timezone=UTC"}
    outcome = dbt.run(["build", "--quiet", "--vars", json.dumps({"run_date": str(day(number))})], variables)
    assert outcome.success, outcome.exception


@pytest.mark.long
def test_ten_days_of_changes_give_the_same_tables(world):
    write_projects(world)
    chance = random.Random(1)
    orders = []
    for number in range(1, DAYS + 1):
        if orders:
            world.update("orders", chance.choice(orders), when=number, amount=chance.randrange(100))
        if number % 3 == 0:
            world.delete("orders", orders.pop(chance.randrange(len(orders))))
        for order in (2 * number, 2 * number + 1):
            world.order(order, number, chance.randrange(1, 100))
            orders.append(order)
        # Reading a day again finds its deletes.
        for earlier in range(1, number) if number % 3 == 0 else ():
            world.extract(earlier, reextract=True)
        world.run(number)
        build_with_plain_dbt(world, number)

        for name in MODELS.keys() - {"paid", "base"}:
            rows = "select row(t.*)::text from {}.{} t order by 1"
            theirs = query(world.analyst_url, rows.format("analyst", name))
            assert theirs
            assert world.read(rows.format("analytics", name)) == theirs, (name, number)
        by_day = "select created_at::date, sum(amount) from raw_shop.orders group by 1 order by 1"
        assert world.read("select * from analytics.windowed order by 1") == world.warehouse(by_day)
    assert "| `windowed` | INSERT" in world.built
    assert not any(each.wrong or each.missing for each in verify(world.site, []))

"""Models that know nothing of Daybook: sources, run_date, and what is published where."""

from datetime import UTC, datetime

import psycopg
import pytest

from daybook.core.errors import Blocked
from daybook.operations.status import read_status
from tests.support.shop import day, query

MARTS = "dbt_project/models/marts"
ORDERS = "{{ ref('fct_orders') }}"


@pytest.mark.long
def test_a_plain_source_has_the_current_rows_whatever_the_order_of_days(world):
    world.write(
        "dbt_project/models/plain_orders.sql",
        "{{ config(materialized='view') }} select * from {{ source('shop', 'orders') }}",
    )
    world.write(f"{MARTS}/revenue.sql", "select count(*), sum(amount) from {{ ref('plain_orders') }}")
    for order in (1, 2, 3):
        world.order(order, 1, 100)
    world.extract(1)
    world.update("orders", 1, when=2, amount=500)
    world.run(2)
    world.run(1)
    world.delete("orders", 2)
    world.reconcile()
    assert world.read("select * from analytics.revenue") == [(2, 600)]
    assert world.warehouse("select count(*) from versions_shop.orders where order_id = 1") == [(2,)]

    decision = world.decide("quarantine", "orders", 3)
    world.run(2)
    assert world.read("select * from analytics.revenue") == [(1, 500)]
    world.revoke(decision)
    world.run(2)
    assert world.read("select * from analytics.revenue") == [(2, 600)]


def test_the_runs_days_reach_models_hooks_and_tests(world):
    hook = "post_hook=\"update {{ this }} set hooked = '{{ var('end_date') }}'\""
    dates = "select date '{{ var('run_date', '1999-01-01') }}' as first, null::date as hooked"
    world.write(f"{MARTS}/dates.sql", f"{{{{ config({hook}) }}}} {dates}")
    world.write("dbt_project/tests/not_the_fifth.sql", f"select 1 where '{{{{ var('run_date') }}}}' = '{day(5)}'")
    world.order(1, 1)
    world.run(1, 3)
    assert world.read("select * from analytics.dates") == [(day(1), day(3))]
    world.run(4)
    world.reconcile()
    assert world.read("select * from analytics.dates") == [(day(4), day(4))]
    with pytest.raises(Blocked, match="not_the_fifth"):
        world.run(5)


@pytest.mark.long
def test_the_textbook_model_and_a_microbatch_get_late_changes_in_any_order_of_days(world):
    world.write(
        f"{MARTS}/textbook.sql",
        f"""{{{{ config(materialized='incremental', unique_key='order_date') }}}}
        select order_date, order_id, amount from {ORDERS}
        {{% if is_incremental() %}} where order_date = '{{{{ var("run_date") }}}}' {{% endif %}}""",
    )
    world.write(
        "dbt_project/models/events.sql",
        f"{{{{ config(event_time='at') }}}} select order_id, amount, order_date::timestamptz as at from {ORDERS}",
    )
    world.write(
        f"{MARTS}/batched.sql",
        f"""{{{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='order_id',
            event_time='at', begin='{day(1)}', batch_size='year') }}}}
        select * from {{{{ ref('events') }}}}""",
    )
    for order, number in ((1, 1), (2, 1), (3, 2)):
        world.order(order, number, 10)
    world.run(2)
    world.run(1)
    world.update("orders", 1, when=3, amount=99)
    world.delete("orders", 2)
    world.run(3)
    world.reconcile()
    assert "| `textbook` | INSERT 0 1 |" in world.built
    for table in ("textbook", "batched"):
        assert world.read(f"select order_id, amount from analytics.{table} order by 1") == [(1, 99), (3, 10)]


def test_a_mart_needs_no_key_and_may_repeat_rows(world):
    world.write(
        f"{MARTS}/amounts.sql", f"select amount, '{{\"a\": 1}}'::json as extra, null::text as blank from {ORDERS}"
    )
    for order in (1, 2, 3):
        world.order(order, 1, 10)
    world.run(1)
    world.update("orders", 3, when=2, amount=20)
    assert "1 of amounts" in world.run(2).summary
    assert world.read("select * from analytics.amounts order by 1") == [(each, {"a": 1}, None) for each in (10, 10, 20)]


def test_schema_grants_indexes_docs_and_contracts_apply_to_the_published_table(world):
    world.write(f"{MARTS}/costs.sql", f"select order_id, amount from {ORDERS}")
    hooked = "{{{{ config(post_hook='{}') }}}} select 1 as one"
    world.write(f"{MARTS}/hooked.sql", hooked.format("grant select on {{ this }} to shop"))
    world.write(f"{MARTS}/secret.sql", f"{{{{ config(grants={{'select': ['shop']}}) }}}} select amount from {ORDERS}")
    world.write(
        f"{MARTS}/costs.yml",
        """
models:
  - name: costs
    description: What it's worth
    config:
      schema: finance
      unique_key: order_id
      contract: {enforced: true}
      indexes: [{columns: [amount]}]
      persist_docs: {relation: true, columns: true}
    columns:
      - {name: order_id, data_type: bigint, constraints: [{type: primary_key}]}
      - {name: amount, data_type: "numeric(18,4)", description: Money}
""",
    )
    world.order(1, 1, -5)
    with pytest.raises(Blocked):
        world.run(1)
    assert world.warehouse("select to_regclass('finance.costs')") == [(None,)]

    world.update("orders", 1, when=2, amount=5)
    world.run(2)
    assert world.read("select * from finance.costs") == [(1, 5)]
    comments = "select obj_description('finance.costs'::regclass), col_description('finance.costs'::regclass, 2)"
    assert world.read(comments) == [("What it's worth", "Money")]
    assert world.read("select count(*) from pg_indexes where schemaname = 'finance' and indexdef like '%(amount)'") == [
        (1,)
    ]
    readers = """
        select rolname, relnamespace::regnamespace::text from pg_roles, pg_class
        where rolname in ('analyst', 'reader', 'shop') and relname = 'secret'
            and has_table_privilege(rolname, pg_class.oid, 'select')
            and has_schema_privilege(rolname, relnamespace, 'usage')
    """
    assert world.warehouse(readers) == [("shop", "analytics")]

    assert world.warehouse("select has_table_privilege('shop', 'analytics.hooked', 'select')") == [(True,)]
    world.write(f"{MARTS}/hooked.sql", hooked.format("alter table {{ this }} enable row level security"))
    with pytest.raises(Blocked, match="hooked has row security"):
        world.finish()


def test_publish_chooses_the_tables_and_a_run_that_publishes_none_says_so(world):
    world.order(1, 1)
    world.settings = world.settings.model_copy(update={"publish": ["dm_sales", "stg_shop__orders"]})
    world.run(1)
    tables = "select tablename from pg_tables where schemaname = 'analytics' order by 1"
    assert world.read(tables) == [("dm_sales",), ("stg_shop__orders",)]

    world.settings = world.settings.model_copy(update={"publish": ["tag:nothing"]})
    world.run(2)
    [([warning],)] = world.warehouse("select warnings from daybook.builds order by build_id desc limit 1")
    assert "No table is published, because no model matches tag:nothing" in warning


def test_a_private_model_may_share_an_alias_but_two_published_ones_may_not(world):
    twin = "{{ config(alias='dm_sales', schema='staging') }} select * from {{ ref('dm_sales') }}"
    world.write("dbt_project/models/for_export.sql", twin)
    world.order(1, 1)
    world.run(1)
    world.assert_matches_source()

    (world.home / "dbt_project/models/for_export.sql").unlink()
    world.write(f"{MARTS}/again.sql", twin.replace("schema='staging'", "schema=none"))
    with pytest.raises(Blocked, match=r"would both be published as analytics\.dm_sales"):
        world.run(2)

    (world.home / MARTS / "again.sql").unlink()
    world.run(2)
    assert world.warehouse("select to_regclass('staging.dm_sales')") == [(None,)]


def test_an_analysts_open_transaction_is_ended_when_it_stands_in_the_way(world):
    world.write(f"{MARTS}/counted.sql", f"select count(*) from {ORDERS}")
    world.order(1, 1)
    world.run(1)
    world.order(2, 2)
    with psycopg.connect(world.analyst_url) as notebook:
        notebook.execute("select * from marts.counted")
        world.run(2)
        with pytest.raises(psycopg.OperationalError):
            notebook.execute("select 1")
    assert query(world.analyst_url, "select * from analytics.counted") == [(2,)]


@pytest.mark.long
def test_packages_warnings_freshness_and_the_keys_of_a_failing_test(world):
    world.write("rates/dbt_project.yml", "{name: rates, config-version: 2}")
    hooks = "on-run-end: ['create table if not exists staging.runs (n int); insert into staging.runs values (1)']"
    world.edit("dbt_project/dbt_project.yml", "flags:", f"{hooks}\nflags:")
    world.write("rates/macros/vat.sql", "{% macro vat() %}0.2{% endmacro %}")
    world.write("dbt_project/packages.yml", "packages: [{local: ../rates}]")
    taxed = "select order_id, region, amount * {{ rates.vat() }} as vat from " + ORDERS
    world.write(f"{MARTS}/taxed.sql", "{{ config(unique_key='order_id') }}" + taxed)
    world.write(
        f"{MARTS}/taxed.yml",
        """
sources:
  - name: watched
    schema: raw_shop
    tables:
      - name: orders
        config: {loaded_at_field: created_at, freshness: {warn_after: {count: 1, period: hour}}}
models:
  - name: taxed
    columns:
      - {name: region, data_tests: [{accepted_values: {arguments: {values: [north]}}}]}
      - {name: vat, data_tests: [{unique: {config: {severity: warn, where: "'{{ var('run_date') }}' < '2026-03-02'"}}}]}
""",
    )
    world.order(1, 1, 10, region="north")
    world.order(2, 1, 10, region="north")
    world.run(1)
    assert world.read("select sum(vat) from analytics.taxed") == [(4,)]
    assert world.warehouse("select count(*) from staging.runs") == [(1,)]
    warned, stale = read_status(world.site, datetime.now(UTC)).build_warnings
    assert warned.startswith("dbt warns of unique_taxed_vat")
    assert stale.startswith("The source watched.orders is stale")
    world.run(2)
    assert len(read_status(world.site, datetime.now(UTC)).build_warnings) == 1

    world.order(31, 3, region="south")
    with pytest.raises(Blocked, match=r"\(key 31; region south\)"):
        world.run(3)

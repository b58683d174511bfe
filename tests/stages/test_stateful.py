"""Snapshots and models that accumulate: their rows are nowhere else."""

import pytest

from daybook.core.errors import Blocked, Refused
from daybook.operations.erasure.erase import erase
from daybook.operations.restore import restore
from daybook.transform.build import transform
from tests.support.shop import day
from tests.support.world import days

LOG = "dbt_project/models/marts/totals_log.sql"
WARNINGS = "select warnings from daybook.builds order by build_id desc limit 1"
SNAPSHOT = """
{% snapshot customer_history %}
{{ config(schema='snapshots', unique_key='customer_id', strategy='check', check_cols=['segment', 'email']) }}
select customer_id, segment, email, upper(email) as shouted from {{ source('shop', 'customers') }}
{% endsnapshot %}
"""


@pytest.fixture
def logged(world):
    """Each run appends the day and the total of all orders."""
    world.write(
        LOG,
        """{{ config(materialized='incremental', incremental_strategy='append', indexes=[{'columns': ['day']}]) }}
        select date '{{ var("run_date") }}' as day, sum(amount) as total from {{ ref('fct_orders') }}""",
    )
    world.order(1, 1, 10)
    return world


def log(world):
    return [(each.day, total) for each, total in world.read("select * from analytics.totals_log order by 1, 2")]


@pytest.mark.long
def test_each_day_is_added_once_and_a_run_without_days_adds_none(logged):
    logged.finish()
    assert log(logged) == []
    logged.run(1)
    logged.order(2, 2, 5)
    logged.run(2, 4)
    logged.reconcile()
    logged.run(3)
    assert log(logged) == [(1, 10), (2, 15), (3, 15), (4, 15)]

    logged.extract(5, 6, is_scheduled=True)
    logged.finish(days(6))
    assert log(logged)[4:] == [(5, 15), (6, 15)]


def test_a_run_adds_its_days_only_to_what_reads_its_source_and_once_to_what_reads_two(logged):
    logged.shop("create table fees as select 1::bigint as id, 3 as fee, timestamptz '2026-03-01 12:00Z' as at")
    table = "{key: [id], cursors: [at], columns: {id: bigint, fee: integer, at: timestamptz}}"
    logged.write("include/sources/bank.yml", f"connection: shop\ntables: {{fees: {table}}}")
    logged.write("dbt_project/models/bank.yml", "sources: [{name: bank, schema: raw_bank, tables: [{name: fees}]}]")
    logged.edit(LOG, "sum(amount)", "sum(amount) - (select sum(fee) from {{ source('bank', 'fees') }})")
    logged.write(
        "dbt_project/models/marts/balances.sql",
        """{{ config(materialized='incremental', unique_key='day') }}
        select date '{{ var("run_date") }}' as day, sum(amount) from {{ ref('fct_orders') }}""",
    )
    as_of = "select date '{{ var('run_date') }}' as day, count(*) from {{ ref('fct_orders') }}"
    logged.write("dbt_project/models/marts/as_of.sql", as_of)
    logged.extract(1)
    logged.finish(days(1), source="shop")
    assert "totals_log gets 2026-03-01 once bank and shop" in str(logged.warehouse(WARNINGS))
    logged.order(2, 2, 5)
    logged.extract(2)
    logged.finish(days(2), source="shop")
    logged.extract(1, source="bank")
    logged.finish(days(1), source="bank")
    assert log(logged) == [(1, 12)]
    assert logged.read("select * from analytics.as_of") == [(day(2), 2)]
    assert logged.read("select * from analytics.balances order by 1") == [(day(1), 10), (day(2), 15)]


def test_a_model_that_files_changes_under_their_day_keeps_them_and_a_late_day_is_pointed_out(world):
    changes = """select updated_at::date as changed_on, order_id, status from {{ source('shop', 'orders') }}
        {% if is_incremental() %} where updated_at::date = '{{ var("run_date") }}' {% endif %}"""
    configs = {
        "appended": "incremental_strategy='append'",
        "keyed": "unique_key=['changed_on', 'order_id']",
        "first_seen": "incremental_strategy='merge', unique_key='order_id', merge_exclude_columns=['status']",
    }
    for name, config in configs.items():
        world.write(
            f"dbt_project/models/marts/{name}.sql", f"{{{{ config(materialized='incremental', {config}) }}}}{changes}"
        )
    world.write(
        "dbt_project/models/newer.sql",
        """{{ config(materialized='incremental') }} select order_id, updated_at from {{ source('shop', 'orders') }}
        {% if is_incremental() %} where updated_at > (select max(updated_at) from {{ this }}) {% endif %}""",
    )
    world.order(1, 1, status="placed")
    world.run(1)
    world.update("orders", 1, when=3, status="paid")
    world.run(3)
    for name, statuses in {"appended": "placed paid", "keyed": "placed paid", "first_seen": "placed"}.items():
        assert world.read(f"select string_agg(status, ' ' order by changed_on) from analytics.{name}") == [(statuses,)]
    world.run(2)
    assert "newer already had later days when 2026-03-02 arrived" in str(world.warehouse(WARNINGS))


def test_a_failing_test_takes_back_what_read_its_rows_and_leaves_a_snapshot_of_another_table(world):
    world.write("dbt_project/snapshots/customer_history.sql", SNAPSHOT)
    joined = "{{ ref('fct_orders') }} join {{ ref('customer_history') }} using (customer_id)"
    world.write("dbt_project/models/joined.sql", f"select amount from {joined}")
    world.write("dbt_project/tests/positive.sql", "select * from {{ ref('joined') }} where amount < 0")
    world.write(
        "dbt_project/models/of_the_day.sql",
        """{{ config(materialized='view') }} select created_at::date as day, amount from {{ source('shop', 'orders') }}
        where created_at::date = '{{ var("run_date") }}'""",
    )
    world.write(
        "dbt_project/models/marts/daily.sql",
        "{{ config(materialized='incremental', unique_key='day') }} select * from {{ ref('of_the_day') }}",
    )
    world.customer(7, 1, "new")
    world.order(1, 1, -5, customer_id=7)
    world.order(2, 2, 20)
    world.order(3, 3, 30)
    with pytest.raises(Blocked, match="positive"):
        world.run(1)
    world.update("customers", 7, when=2, segment="vip")
    world.update("orders", 1, when=2, amount=5)
    world.run(2, 3)
    assert world.read("select amount from analytics.daily order by day") == [(5,), (20,), (30,)]
    assert world.warehouse("select segment from snapshots.customer_history order by 1") == [("new",), ("vip",)]


def test_a_microbatch_that_forbids_a_refresh_takes_the_runs_days_and_keeps_older_rows(world):
    world.write(
        "dbt_project/models/events.sql",
        "{{ config(event_time='created_at') }} select order_id, created_at from {{ source('shop', 'orders') }}",
    )
    world.write(
        "dbt_project/models/marts/batched.sql",
        """{{ config(materialized='incremental', incremental_strategy='microbatch', unique_key='order_id',
            event_time='created_at', begin='2026-03-01', batch_size='day', full_refresh=false) }}
        select * from {{ ref('events') }}""",
    )
    for number in (1, 2):
        world.order(number, number)
    world.run(1)
    world.delete("orders", 1)
    world.extract(1, reextract=True)
    world.run(2)
    assert world.read("select order_id from analytics.batched order by 1") == [(1,), (2,)]


@pytest.mark.long
def test_what_a_blocked_run_wrote_is_taken_back_and_its_days_are_added_again(logged):
    logged.run(1)
    logged.order(2, 2, -500)
    with pytest.raises(Blocked):
        logged.run(2)
    logged.decide("quarantine", "orders", 2)
    logged.run(3)
    assert log(logged) == [(1, 10), (2, 10), (3, 10)]


@pytest.mark.long
def test_changed_sql_keeps_older_rows_and_says_how_to_start_afresh(logged):
    logged.run(1)
    logged.edit(LOG, "sum(amount)", "2 * sum(amount)")
    logged.run(2)
    assert log(logged) == [(1, 10), (2, 20)]
    assert "--rebuild totals_log" in logged.warehouse(WARNINGS)[0][0][0]

    with pytest.raises(Refused, match="Those are: totals_log"):
        logged.finish(rebuild=["totals"])
    logged.order(2, 3, -1)
    logged.extract(3)
    with pytest.raises(Blocked):
        logged.finish(days(3), rebuild=["totals_log"])
    logged.decide("quarantine", "orders", 2)
    logged.finish()
    assert log(logged) == [(3, 20)]
    assert "older rows keep the old logic" not in str(logged.warehouse(WARNINGS))


@pytest.mark.long
def test_a_watermark_that_starts_on_an_empty_table_and_a_model_that_forbids_a_refresh(world):
    world.write(
        "dbt_project/models/marts/seen.sql",
        """{{ config(materialized='incremental', unique_key='order_id', full_refresh=false) }}
        select order_id from {{ ref('fct_orders') }}
        {% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}""",
    )
    world.finish()
    world.order(1, 1)
    world.run(1)
    world.delete("orders", 1)
    world.order(2, 2)
    world.reconcile()
    world.edit("dbt_project/models/marts/seen.sql", "'incremental'", "'table'")
    transform(world.site)  # and never published
    world.edit("dbt_project/models/marts/seen.sql", "'table'", "'incremental'")
    world.run(2, full_refresh=True)
    assert world.read("select * from analytics.seen order by 1") == [(1,), (2,)]


@pytest.mark.long
def test_a_restore_gives_back_their_rows_without_what_was_erased(logged):
    world = logged
    world.write("dbt_project/snapshots/customer_history.sql", SNAPSHOT)
    world.write("dbt_project/models/marts/history.sql", "select * from {{ ref('customer_history') }}")
    world.insert("customers", 1, customer_id=7, segment="new", email="seven@example.com")
    world.insert("customers", 1, customer_id=8, segment="new", email="eight@example.com")
    world.run(1)
    world.update("customers", 7, when=2, segment="vip")
    world.run(2)
    site = world.site
    assert erase(site, site.find_table("customers"), "7", "asked", "tester").unreached == []
    world.finish()
    world.update("customers", 8, when=3, segment="vip")
    world.run(3)

    def tables():
        return world.read("select * from analytics.history order by customer_id, dbt_valid_from"), log(world)

    before = tables()
    assert [row[:4] for row in before[0][:2]] == [(7, "new", None, None), (7, "vip", None, None)]
    assert len(before[0]) == 4
    world.warehouse("drop table snapshots.customer_history, marts.totals_log, analytics.history, analytics.totals_log")
    world.warehouse('drop table daybook_kept."snapshots.customer_history", daybook_kept."marts.totals_log"')
    restore(site)
    assert tables() == before
    world.run(4)
    assert tables() == (before[0], [*before[1], (4, 10)])
    assert world.warehouse("select count(*) from pg_indexes where tablename = 'totals_log'") == [(2,)]

    site.lake.delete(max(site.lake.etags("_tables/stateful/snapshots.")))
    world.lose_warehouse()
    assert "snapshots.customer_history goes back to publication" in restore(site, skip_damaged=True)
    assert tables()[0] == before[0]
    assert world.warehouse("select count(*) from snapshots.customer_history") == [(3,)]

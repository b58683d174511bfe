"""The commands that act on single models."""

import pytest

MARTS = "dbt_project/models/marts"
LOG = """{{ config(materialized='incremental') }}
select date '{{ var("run_date") }}' as day, count(*) from {{ ref('fct_orders') }}"""


@pytest.mark.long
def test_rebuild_starts_one_stateful_model_afresh_and_verify_mends_a_patched_one(live):
    (live.home / MARTS / "order_log.sql").write_text(LOG)
    live.order(1, 1, 10)
    live.sh("daybook run 2026-03-01")
    assert "--rebuild order_log" not in live.sh("daybook run 2026-03-02 --rebuild order_log")
    assert live.read("select day::text from analytics.order_log") == [("2026-03-02",)]

    live.warehouse("update marts.dm_sales set revenue = 11")
    assert "dm_sales: 1 rows are wrong" in live.sh("daybook verify dm_sales", exit_code=1)
    assert "13 of 13" in live.sh("daybook verify")
    assert live.warehouse("select count(*) from daybook.incidents where title like '%dm_sales differed%'") == [(1,)]
    assert live.read("select day::text from analytics.order_log") == [("2026-03-02",)]

"""What passes is published and announced, also by a run that fails."""

import pytest

MARTS = "dbt_project/models/marts"


@pytest.mark.long
def test_a_failed_run_announces_the_rest_and_a_rollback_tells_downstream(live):
    def announced(table):
        query = "select count(*) from asset_event join asset on asset.id = asset_id where asset.name = %s"
        return live.metadata(query, [f"analytics.{table}"])[0][0]

    live.order(1, 1, 10)
    live.sh("daybook run 2026-03-01")
    (live.home / MARTS / "groups.yml").write_text("groups: [{name: ops, owner: {name: operations}}]")
    (live.home / MARTS / "ops.sql").write_text("{{ config(group='ops') }} select nonsense from {{ ref('fct_orders') }}")
    live.order(2, 2, 20)
    said = live.sh("daybook run 2026-03-02", exit_code=1)
    assert "dbt failed on ops" in said
    assert "publication 2: rows changed" in said
    assert (live.orders(), announced("dm_sales")) == ({1: 10, 2: 20}, 2)
    assert "Kept back: ops, since" in live.sh("daybook status")

    assert "Total revenue: 10.0000 → 30.0000" in live.sh("daybook diff dm_sales --since 1")
    live.sh("daybook rollback 1 --why wrong", exit_code=2)
    assert "daybook approve" in live.sh("daybook rollback 1 --why wrong --yes")
    assert (live.orders(), announced("dm_sales")) == ({1: 10}, 3)
    assert "Rolled back to publication 1" in live.sh("daybook history")
    assert len(live.sh("daybook show fct_orders --at 2").splitlines()) == 3


@pytest.mark.long
def test_today_is_published_by_hand_and_a_refresh_that_finds_nothing_stops(live):
    live.shop("insert into orders values (1, null, 'paid', 'north', 'EUR', 10, now())")
    live.sh("daybook run today")
    assert (live.read("select revenue from analytics.dm_sales_today"), live.sales()) == ([(10,)], [])
    assert "nothing new" in live.sh("daybook run today")
    assert live.read("select count(*) from daybook.publications") == [(1,)]

"""Backfills, schedules and crashes under the live scheduler."""

import json
import os
import signal
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg
import pytest

from tests.support import oracle
from tests.support.project import eventually
from tests.support.shop import day

BACKFILL = "airflow dags backfill orders_daily"


def arrange_a_closed_backfill(live, number):
    live.sh(f"{BACKFILL} -s {day(number)}")
    # The scheduler does the same, but only every 30 s.
    live.metadata("update backfill set completed_at = now()")


def builds(live):
    return live.warehouse("select count(*) from daybook.builds")[0][0]


def test_a_backfill_takes_both_ends_and_leaves_done_days_alone(live):
    live.sh("daybook run 2026-03-01")  # an estimate needs an earlier run
    for number in (10, 11, 12, 13):
        live.order(number, number)
    plan = live.sh(f"{BACKFILL} --start-date 2026-03-10 --end-date 2026-03-12 --dry-run --run-backwards")
    assert plan.split()[:3] == ["2026-03-12", "2026-03-11", "2026-03-10"]
    assert "Estimate: about" in plan
    assert "Estimate: about" in live.sh("daybook run 2026-03-10 2026-03-12 --dry-run")
    assert 10 not in live.orders()

    assert "3 succeeded" in live.sh(f"{BACKFILL} -s 2026-03-10 -e 2026-03-12 -B")
    assert [number for number in (10, 11, 12, 13) if number in live.orders()] == [10, 11, 12]
    assert "already succeeded" in live.sh(f"{BACKFILL} -s 2026-03-10 -e 2026-03-12")
    status = json.loads(live.sh("daybook status --json"))
    gap_before, gap_after = status["sources"]["shop"]["gaps"]
    assert gap_before["last"] == "2026-03-09"
    assert gap_after["first"] == "2026-03-13"


@pytest.mark.long
def test_a_backfill_that_is_blocked_exits_1_and_a_reset_with_conf_reads_again(live):
    live.order(11, 11)
    arrange_a_closed_backfill(live, 11)
    live.update("orders", 11, amount=-1)
    again = f"""{BACKFILL} -s 2026-03-11 -e 2026-03-11 --reset-dagruns --conf '{{"reextract": true}}'"""
    assert "amount_not_negative" in live.sh(again, exit_code=1)
    live.sh("daybook accept orders 11 --why 'a write-off'")
    live.sh(f"{BACKFILL} -s 2026-03-11")
    assert live.orders()[11] == -1
    # The runs of a paused backfill could never be cleared and run again.
    assert live.metadata("select id from backfill where is_paused") == []


@pytest.mark.long
def test_airflows_own_backfill_and_clear_give_the_same_data(live):
    live.order(12, 12)
    live.order(13, 13)
    arrange_a_closed_backfill(live, 12)
    live.sh("airflow backfill create --dag-id orders_daily --from-date 2026-03-13 --to-date 2026-03-13")
    live.settle()
    assert live.orders("order_date")[13] == day(13)

    published = oracle.everything(live.reader_url)
    builds_before = builds(live)
    live.sh("airflow tasks clear orders_daily -t extract --downstream -s 2026-03-12 -e 2026-03-13 --yes")
    live.settle()
    assert oracle.everything(live.reader_url) == published
    assert builds(live) == builds_before + 2


def test_a_kill_between_the_commit_and_the_event_still_announces(live):
    live.order(14, 14)
    waiting = "select pid from pg_stat_activity where wait_event = 'relation' and datname = 'warehouse'"
    with psycopg.connect(live.warehouse_url) as warehouse, psycopg.connect(live.metadata_url) as metadata:
        warehouse.execute("lock analytics.dm_sales")
        run = live.trigger(business_date="2026-03-14")
        eventually(lambda: live.warehouse(waiting))
        # Publish is now inside its transaction. After the commit it will stop again, on its way to report success.
        metadata.execute("lock xcom_v2 in share mode")
        warehouse.rollback()
        eventually(lambda: 14 in live.orders())
        [(pid,)] = live.metadata("select pid from task_instance where run_id = %s and state = 'running'", [run])
        os.kill(pid, signal.SIGKILL)
    assert live.wait(run) == "success"
    [(publication, announced)] = live.warehouse(
        "select publication_id, announced_at from daybook.publications order by 1 desc limit 1"
    )
    assert announced
    heard = live.metadata("select extra from asset_event where source_run_id = %s", [run])
    assert {"publications": [publication]} in [extra for (extra,) in heard]


@pytest.mark.long
def test_a_scheduled_run_takes_missed_days_while_a_backfill_runs_on_the_same_orders(live):
    today = datetime.now(ZoneInfo("America/New_York")).replace(hour=12)
    live.order(15, 15, updated_at=today - timedelta(days=3), status="shipped")
    live.order(16, today - timedelta(days=14))
    live.configure("schedules: true\nrun_at: '00:00'\n")
    live.set_paused("orders_reconcile", True)
    with live.start(f"{BACKFILL} -s 2026-03-15 -e 2026-03-17") as backfill:
        (live.home / "dags" / "daily.py").touch()
        scheduled = "select run_id, logical_date from dag_run where dag_id = 'orders_daily' and run_type = 'scheduled'"
        [(run, logical_date)] = eventually(lambda: live.metadata(scheduled))
        assert backfill.wait() == 0
    assert live.wait(run) == "success"
    assert logical_date.astimezone(today.tzinfo).date() == today.date() - timedelta(days=1)
    assert live.orders("status")[15] == "shipped"
    assert 16 in live.orders()
    ranks = "select min(priority_weight), max(priority_weight) from task_instance where run_id like %s"
    assert live.metadata(ranks, [run])[0][0] > live.metadata(ranks, ["backfill%"])[0][1]
    assert oracle.published(live.reader_url) == oracle.expected(live.shop_url, "America/New_York")

"""What the person on call hears, under the live scheduler."""

import json
import os
from datetime import UTC, datetime, timedelta
from unittest.mock import patch
from zoneinfo import ZoneInfo

import httpx
import psycopg
import pytest

from daybook.core.settings import load_settings
from daybook.core.site import Site
from daybook.ledger import locks
from daybook.operations import watchdog
from tests.support.pager import ROUTES, heard, watch
from tests.support.project import eventually


@pytest.mark.long
def test_a_block_alerts_once_and_its_fix_recovers(live, pager):
    live.order(19, 19)
    live.sh("daybook run 2026-03-19")
    live.order(20, 20, -1)
    for _ in range(2):
        live.sh("daybook run 2026-03-20", exit_code=1)
    [alert] = eventually(lambda: heard(pager, "is blocked"))
    for part in (
        "amount_not_negative",
        "key 20;",
        "Day: 2026-03-20",
        "Deadline: 2026-03-21 07:00",
        "Last good publication: 20",
        "daybook accept orders 20",
    ):
        assert part in alert

    page = f"{live.airflow.url}/daybook/health"
    assert httpx.get(page).status_code == 401
    assert "2026-03-20: blocked" in httpx.get(page, headers=live.login("viewer")).text
    assert "health/index.html" in live.sh("daybook health")

    live.update("orders", 20, amount=1)
    live.sh("daybook run 2026-03-20")
    assert [message.startswith("Recovered") for message in heard(pager, "is blocked")] == [False, True]


@pytest.mark.long
def test_a_hold_alerts_stays_green_and_publishes_on_approval(live, pager):
    suite = live.home / "include/expectations/shop/orders.yml"
    rule = (
        "{name: capped, severity: hold, type: expect_column_values_to_be_between, kwargs: {column: amount, "
        "max_value: 999}}"
    )
    suite.write_text(f"{suite.read_text()}  - {rule}\n")
    live.order(21, 21, 5000)
    assert live.wait(live.trigger(business_date="2026-03-21")) == "success"
    [alert] = heard(pager, "keeps data back")
    assert 21 not in live.orders()
    assert pager.hook.taken == []
    live.warehouse("update daybook.holds set opened_at = now() - interval '25 h'")
    watch(live)
    assert len(heard(pager, "has waited over 24 hours")) == 1
    sent = len(pager.hook.taken)  # with the heartbeat
    approve = next(line for line in alert.splitlines() if "daybook approve" in line).partition(":  ")[2]
    assert "Would approve" in live.sh(f"{approve} --dry-run")
    live.sh(approve)
    assert live.orders()[21] == 5000
    assert len(pager.hook.taken) == sent + 1
    assert len(heard(pager, "keeps data back")) == 2


@pytest.mark.long
def test_the_watchdog_alerts_on_a_missed_deadline_and_makes_up_what_was_not_heard(live, pager):
    pager.hook.status = 503
    live.order(22, 22)
    assert "is still owed an event" in live.sh("daybook run 2026-03-22")
    pager.hook.status = 200
    latest = "publication_id = (select max(publication_id) from daybook.publications)"
    live.warehouse(
        f"update daybook.publications set announced_at = null, published_at = now() - interval '1h' where {latest}"
    )
    old_log = live.home / ".daybook/airflow/logs/old.log"
    live.sh(f"touch -t 202001010000 {old_log}")
    old_log.with_name("cleaned").unlink(missing_ok=True)
    live.set_paused("orders_daily", True)
    watch(live)
    live.set_paused("orders_daily", False)

    [late] = heard(pager, "shop is late")
    assert "airflow dags unpause orders_daily" in late
    assert "daybook run 2026-03-01 2026-03-21" in heard(pager, "has a gap")[0]
    *_, (_, _, event), (path, _, _) = pager.hook.taken
    assert "2026-03-22" in event["days"]
    assert path == "/ping"
    assert not old_log.exists()
    assert live.metadata("select count(*) > 0 from asset_event where source_dag_id = 'platform_watchdog'") == [(True,)]

    # A run under way does not close the gap's alert, and a token that has run out is renewed.
    live.set_paused("orders_daily", True)
    live.airflow._http.headers["Authorization"] = "Bearer expired"
    live.trigger(business_date="2026-03-22")
    with patch.dict(os.environ, DAYBOOK_HOME=str(live.home)):
        site = Site(load_settings(), lambda _: live.warehouse_url)
        assert "shop has a gap" in watchdog.watch(site, live.airflow, datetime.now(UTC))
    live.set_paused("orders_daily", False)

    # Until the morning's deadline, the day that is due is the one before yesterday.
    yesterday = datetime.now(ZoneInfo("America/New_York")).date() - timedelta(days=1)
    live.sh(f"daybook run {yesterday - timedelta(days=1)} {yesterday}")
    watch(live)
    assert heard(pager, "shop is late")[1].startswith("Recovered")


def test_cleaning_keeps_the_runs_that_an_input_needs_and_fails_aloud(live, pager):
    table = "{key: [order_id], columns: {order_id: bigint}}"
    later = f"connection: shop\ninputs: {{first: {{dag: orders_daily}}}}\ntables: {{orders: {table}}}"
    (live.home / "include/sources/later.yml").write_text(later)
    for dag in ("orders_daily", "orders_reconcile"):
        live.set_paused(dag, True)
        live.trigger(dag)
    live.metadata("update dag_run set state = 'success', start_date = '2020-01-01', end_date = '2020-01-01'")
    live.metadata("insert into log (dttm, event) values ('2020-01-01', 'old')")
    stamp = live.home / ".daybook/airflow/logs/cleaned"
    stamp.unlink(missing_ok=True)

    # By default, Airflow passes over this kind of error. It cleans the other tables, in any order.
    live.metadata(
        "create function refuse() returns trigger language plpgsql as 'begin raise insufficient_privilege; end';"
        " create trigger in_the_way before delete on log execute function refuse()"
    )
    try:
        assert live.wait(live.trigger("platform_watchdog"), "platform_watchdog") == "failed"
    finally:
        live.metadata("drop function refuse cascade")
    assert eventually(lambda: heard(pager, "platform_watchdog failed at clean"))
    assert not stamp.exists()
    assert live.metadata("select dag_id from dag_run where dag_id like 'orders%%'") == [("orders_daily",)]


@pytest.mark.long
def test_a_wait_is_deferred_times_out_with_an_alert_and_skips_what_is_optional(live, pager):
    source = live.home / "include/sources/shop.yml"
    inputs = {
        "close": {"sql": "select 1 from products where sku = ({day})::text", "poll_seconds": 1},
        "rates": {"dag": "rates_daily", "optional": True},
    }
    source.write_text(f"{source.read_text()}inputs: {json.dumps(inputs)}\n")
    live.configure(ROUTES + "contracts: {orders_daily: {deadlines: {source_ready_minutes: 0.15}}}\n")
    live.reparse("orders_daily", lambda tasks: "wait_for_close" in tasks)

    assert "`close` of shop is not ready for 2026-03-23" in live.sh("daybook run 2026-03-23", exit_code=1)
    assert "daybook run 2026-03-23" in eventually(lambda: heard(pager, "failed at wait_for_close"))[0]

    run = live.trigger(business_date="2026-03-23")
    states = "select task_id, state from task_instance where run_id = %s and task_id like 'wait%%' order by 1"
    eventually(lambda: ("wait_for_close", "deferred") in live.metadata(states, [run]))
    live.insert("products", datetime(2026, 3, 23, 12, tzinfo=UTC), product_id=1, sku="2026-03-23")
    assert live.wait(run) == "success"
    assert live.metadata(states, [run]) == [("wait_for_close", "success"), ("wait_for_rates", "skipped")]
    assert len(heard(pager, "failed at wait_for_close")) == 2


def test_only_an_operator_may_trigger_and_the_run_records_who(live):
    url = f"{live.airflow.url}/api/v2/dags/orders_daily/dagRuns"
    body = {"logical_date": None, "conf": {"business_date": "2026-03-23"}}
    assert httpx.post(url, json=body).status_code == 401
    assert httpx.post(url, json=body, headers=live.login("viewer")).status_code == 403
    login = f"DAYBOOK_AIRFLOW_USER=operator DAYBOOK_AIRFLOW_PASSWORD={live.state.password('operator')}"
    live.sh(f"env {login} LOGNAME=finance daybook run 2026-03-23")
    [(who,)] = live.metadata("select triggering_user_name from dag_run where run_id like '%__finance'")
    assert "operator" in who


def test_the_watchdog_names_a_slow_run_and_a_task_that_no_worker_takes(live):
    def titles(later):
        site = Site(load_settings(), lambda _: live.warehouse_url)
        return watchdog.watch(site, live.airflow, datetime.now(UTC) + later).splitlines()

    expected = {"orders_daily is slow", "Tasks are stuck in the queue"}
    with patch.dict(os.environ, DAYBOOK_HOME=str(live.home)), psycopg.connect(live.warehouse_url) as obstacle:
        obstacle.execute("select pg_advisory_lock(%s)", [locks.WAREHOUSE])
        run = live.trigger(business_date="2026-03-23")
        eventually(lambda: live.warehouse("select 1 from pg_locks where not granted"))
        last_task = "where run_id = %s and task_id = 'publish'"
        live.metadata(f"update task_instance set state = 'queued', queued_dttm = now() {last_task}", [run])
        assert not expected & set(titles(timedelta(0)))
        assert expected <= set(titles(timedelta(days=1)))
        live.metadata(f"update task_instance set state = null {last_task}", [run])
    assert live.wait(run) == "success"

"""Runs under the live scheduler."""

import json

import pytest

from tests.support.project import eventually
from tests.support.shop import day, query


@pytest.fixture
def paused(live):
    live.set_paused("orders_daily", True)


def events(live):
    return live.metadata("select count(*) from asset_event")[0][0]


def test_a_run_goes_through_to_the_report(live):
    live.set_paused("report_cfo_daily", False)
    live.order(1, "2026-03-02 04:59Z", 12)
    assert "publication" in live.sh("daybook run 2026-03-01")
    assert live.orders("order_date") == {1: day(1)}
    [(note,)] = live.metadata("select content from dag_run_note")
    assert "Read: 2026-03-01: 1 rows" in note
    assert "Published: publication 1: rows changed: " in note
    live.settle()
    assert live.metadata("select count(*) from dag_run where dag_id = 'report_cfo_daily'") == [(1,)]
    producers = live.airflow.call("GET", "assets", name_pattern="analytics.fct_orders")["assets"][0]["producing_tasks"]
    assert ("orders_daily", "publish") in {(each["dag_id"], each["task_id"]) for each in producers}
    assert b"2026-03-01,north,EUR,1,12.0000" in live.store("s3://reports").read("cfo_daily/dt=2026-03-01/sales.csv")
    assert live.sh("daybook report").strip().endswith("report.html")
    assert live.warehouse("select count(*) from daybook.publications where announced_at is not null") == [(1,)]


@pytest.mark.long
def test_a_bad_order_fails_at_once_and_wakes_nothing_until_it_is_fixed(live):
    live.order(2, 2, -5)
    assert "daybook accept orders 2 --why" in live.sh("daybook run 2026-03-02", exit_code=1)
    assert live.metadata("select max(try_number) from task_instance") == [(1,)]
    status = json.loads(live.sh("daybook status --json"))
    assert [check["check"] for check in status["failing_checks"]] == ["amount_not_negative"]
    assert 2 not in live.orders()
    assert events(live) == 0

    live.update("orders", 2, amount=5)
    live.sh("daybook run 2026-03-02")
    assert live.orders()[2] == 5
    announced = events(live)
    assert announced > 0
    live.sh("daybook run 2026-03-02")
    assert events(live) == announced


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("daybook run 2026-02-01", "before start_date"),
        ("daybook run 2099-01-01", "has not ended"),
        ("daybook run 1.3.2026", "YYYY-MM-DD"),
        ("daybook run 2026-03-01 --source nope", "no source"),
        ("airflow dags backfill orders_daily -s 2026-03-01 -e 2099-01-01", "has not ended"),
        ("airflow dags backfill orders_daily -s 2026-03-01 --mark-success", "cannot honour --mark-success"),
        ("""airflow dags backfill orders_daily -s 2026-03-01 -c '{"business_date": "2026-03-02"}'""", "business_date"),
    ],
)
def test_a_wrong_call_exits_2_and_names_the_cause(live, command, cause):
    assert cause in live.sh(command, exit_code=2)


def test_a_paused_dag_is_refused(live, paused):
    for command in ("daybook run 2026-03-01", "airflow dags backfill orders_daily -s 2026-03-01"):
        assert "is paused" in live.sh(command, exit_code=2)


@pytest.mark.long
def test_window_path_and_run_date_agree_however_a_run_is_triggered(live):
    (live.home / "dbt_project/models/marts/dated.sql").write_text("select date '{{ var('run_date') }}'")
    lake = live.store("s3://raw")
    triggers = {
        3: lambda: live.sh("airflow dags trigger orders_daily -l 2026-03-03 -r by-cli") and "by-cli",
        4: lambda: live.trigger(logical_date="2026-03-05T02:00:00Z"),
        # The UI's form sends a logical date and every param, as this does.
        5: lambda: live.trigger(logical_date="2026-03-30T04:00:00Z", business_date="2026-03-05", end_date=None),
    }
    for number, trigger in triggers.items():
        live.order(number, number)
        assert live.wait(trigger()) == "success"
        assert max(lake.etags("shop/orders/")) == f"shop/orders/dt={day(number)}/data.parquet"
        assert live.read("select * from analytics.dated") == [(day(number),)]
        assert live.orders("order_date")[number] == day(number)

    dateless = live.trigger()
    assert live.wait(dateless) == "failed"
    [extract] = [task for task in live.airflow.tasks("orders_daily", dateless) if task.task_id == "extract"]
    assert extract.try_number == 1
    assert "no day" in live.airflow.outcome(extract).summary


@pytest.mark.long
def test_days_published_while_the_report_was_paused_are_all_reported(live):
    for number in range(1, 6):
        live.order(number, number)
    live.sh("daybook run 2026-03-01 2026-03-05")
    live.set_paused("report_cfo_daily", False)
    live.order(6, 6)
    live.sh("daybook run 2026-03-06")
    reports = live.store("s3://reports")
    pages = {f"cfo_daily/dt={day(number)}/report.html" for number in range(1, 7)}
    eventually(lambda: pages <= reports.etags("").keys())


@pytest.mark.long
def test_airflow_dags_test_and_tasks_test_work(live, paused):
    """Both create a run, whose tasks the scheduler may take first unless the DAG is paused."""
    live.order(7, 7)
    assert "2026-03-07: 1 rows" in live.sh("airflow tasks test orders_daily extract 2026-03-07")
    live.sh("airflow dags test orders_daily 2026-03-07")
    assert 7 in live.orders()


@pytest.mark.long
def test_an_analyst_runs_and_tests_dbt_with_no_flags(live):
    live.order(1, 1)
    live.insert("customers", 1, customer_id=1, email="one@example.com")
    live.sh("daybook run 2026-03-01")
    people = "select *, date '{{ var('run_date') }}' as day from {{ source('shop', 'customers') }}"
    (live.home / "dbt_project/models/people.sql").write_text(people)
    live.sh("dbt run")
    seen = "select customer_id, email, day > '2026-03-02' from analyst.people"
    assert query(live.env["DAYBOOK_ANALYST_URL"], seen) == [(1, None, True)]
    assert "ERROR=0" in live.sh("dbt test")
    own = query(live.env["DAYBOOK_ANALYST_URL"], "select * from analyst.dm_sales order by 1, 2")
    assert own != []
    assert own == live.read("select * from analytics.dm_sales order by 1, 2")
    assert "permission denied" in live.sh("dbt run --target prod --select dim_product", exit_code=1)


@pytest.mark.long
def test_a_mass_delete_exits_3_until_it_is_approved(live):
    live.shop("insert into products select n, 'sku', null, null, '2026-03-08 12:00Z' from generate_series(1, 200) n")
    live.sh("daybook run 2026-03-08")
    live.shop("delete from products")
    before = events(live)
    assert "daybook approve" in live.sh("daybook reconcile", exit_code=3)
    assert live.read("select count(*) from analytics.dim_product") == [(200,)]
    assert events(live) == before
    [hold] = json.loads(live.sh("daybook status --json"))["holds"]
    assert "no open hold" in live.sh("daybook approve 404 --why x", exit_code=2)
    live.sh(f"daybook approve {hold['id']} --why 'catalogue retired'")
    assert live.read("select count(*) from analytics.dim_product") == [(0,)]
    assert "catalogue retired" in live.sh("daybook decisions")

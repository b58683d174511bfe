"""The DAGs keep the conventions."""

import json
import shlex

import pytest

DESCRIBE = """
import json
from airflow.dag_processing.dagbag import DagBag
bag = DagBag()
fields = "owner pool retries retry_exponential_backoff max_retry_delay execution_timeout depends_on_past".split()
print("RESULT", json.dumps({"errors": bag.import_errors, "dags": {
    dag.dag_id: {"catchup": dag.catchup, "max_active_runs": dag.max_active_runs, "params": list(dag.params), "tasks": {
        task.task_id: {name: getattr(task, name) for name in fields} for task in dag.topological_sort()
    }} for dag in bag.dags.values()
}}, default=str))
"""
UNREACHABLE = "AIRFLOW_CONN_SHOP= AIRFLOW_CONN_WAREHOUSE= AIRFLOW_CONN_LAKE="


@pytest.fixture(scope="module")
def bag(live, snapshot):
    snapshot.restore()  # a module's fixture is set up before `clean_slate`
    # With no Connections, a DAG file that read from a service would fail to import.
    output = live.sh(f"env {UNREACHABLE} python -c {shlex.quote(DESCRIBE)}")
    result = output.split("RESULT")[1].splitlines()[0]
    return json.loads(result)


def test_the_expected_dags_import_without_touching_a_service(bag):
    assert bag["errors"] == {}
    assert sorted(bag["dags"]) == [
        "orders_daily",
        "orders_reconcile",
        "orders_refresh",
        "platform_verify",
        "platform_watchdog",
        "report_cfo_daily",
    ]
    daily = bag["dags"]["orders_daily"]
    assert list(daily["tasks"]) == ["extract", "load", "transform", "audit", "publish", "publish_the_rest", "done"]
    assert daily["params"] == ["business_date", "end_date", "reextract", "full_refresh"]
    assert (
        daily["tasks"]["extract"]["pool"]
        == bag["dags"]["orders_reconcile"]["tasks"]["compare"]["pool"]
        == "source_reads"
    )
    assert len([name for name in bag["dags"]["report_cfo_daily"]["tasks"] if name.startswith("reports.")]) == 2


def test_every_task_has_an_owner_a_timeout_and_capped_backoff(bag):
    for dag in bag["dags"].values():
        assert dag["catchup"] is False
        assert dag["max_active_runs"] == 1
        for task in dag["tasks"].values():
            assert task["owner"] != "airflow"
            assert all(
                task[name] for name in ("retries", "retry_exponential_backoff", "max_retry_delay", "execution_timeout")
            )
            assert not task["depends_on_past"]

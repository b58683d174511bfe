"""DAGs that users write themselves."""

import pytest

from tests.support.pager import heard, watch
from tests.support.project import add_example, eventually

# It imports nothing of Daybook's, and has no contract.
PLAIN = """
from airflow.sdk import Asset, dag, task

@dag(schedule=[Asset("analytics.dm_sales")], params={"fails": True})
def plain():
    @task
    def work(part, params):
        if params["fails"] and part == 1:
            raise RuntimeError("the printer is on fire")

    work.expand(part=[1, 2])

plain()
"""


def exported(live):
    store = live.store("s3://reports/sales_export")
    return {path: store.read(path).decode() for path in store.etags("")}


@pytest.mark.long
def test_the_example_runs_for_each_changed_day_and_no_other(live):
    add_example(live.home, "own_dag")
    eventually(lambda: live.airflow.dag("sales_export"))
    for number in (1, 2):
        live.order(number, number, 10 * number)
    live.sh("daybook run 2026-03-01 2026-03-02")
    live.settle()
    assert exported(live) == {
        "2026-03-01.csv": "currency,sum\nEUR,10.0000\n",
        "2026-03-02.csv": "currency,sum\nEUR,20.0000\n",
    }

    live.store("s3://reports").delete_all("sales_export/")
    live.update("orders", 2, amount=25)
    live.sh("daybook reconcile")
    live.settle()
    assert exported(live) == {"2026-03-02.csv": "currency,sum\nEUR,25.0000\n"}


@pytest.mark.long
def test_a_plain_dag_is_woken_by_its_asset_and_alerts_when_it_fails_or_breaks(live, pager):
    file = live.home / "dags" / "plain.py"
    file.write_text(PLAIN)
    eventually(lambda: live.airflow.dag("plain"))
    live.order(1, 1)
    live.sh("daybook run 2026-03-01")
    live.settle()
    [alert] = eventually(lambda: heard(pager, "plain failed at work"))
    assert "the printer is on fire" in alert

    assert live.wait(live.trigger("plain", fails=False), "plain") == "success"
    eventually(lambda: heard(pager, "Recovered: [dev] plain failed at work"))

    def errors_after_saving(text):
        """Airflow misses a change that is made while it runs one of the file's callbacks, so save until it is seen."""
        file.write_text(text)
        return live.airflow.import_errors()

    eventually(lambda: errors_after_saving(f"import nothing_of_the_kind\n{PLAIN}"))
    watch(live)
    assert len(heard(pager, "dags/plain.py cannot be imported")) == 1
    eventually(lambda: not errors_after_saving(PLAIN))

"""The Airflow DAG that alerts on what no failing task would report."""

from daybook.contracts import load_contract
from daybook.orchestration.dags import dag_of
from daybook.orchestration.watchdog import clean, watch
from daybook.settings import load_settings

settings = load_settings()

with dag_of(load_contract(settings, "platform_watchdog"), settings):
    watch() >> clean()

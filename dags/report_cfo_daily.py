"""The Airflow DAG that writes the CFO's report whenever a table is published."""

from daybook.contracts import load_contract
from daybook.orchestration.dags import dag_of
from daybook.orchestration.reports import read_ledger, report_models, write_report
from daybook.settings import load_settings

settings = load_settings()

with dag_of(load_contract(settings, "report_cfo_daily"), settings):
    publication = read_ledger()
    publication >> report_models(settings) >> write_report(publication)

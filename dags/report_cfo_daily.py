"""The Airflow DAG that writes the CFO's report whenever a table is published."""

from airflow.sdk import DAG, AssetAny

from daybook.orchestration.assets import published_assets
from daybook.orchestration.reports import read_ledger, report_models, write_report
from daybook.orchestration.runs import dag_defaults
from daybook.settings import load_settings

settings = load_settings()

with DAG("report_cfo_daily", schedule=AssetAny(*published_assets(settings)), **dag_defaults(settings)):
    publication = read_ledger()
    publication >> report_models(settings) >> write_report(publication)

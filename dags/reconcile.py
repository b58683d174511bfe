"""For each source, an Airflow DAG that brings in what its daily runs missed. The shop's is orders_reconcile."""

from daybook.contracts import reconcile_contract
from daybook.orchestration.dags import dag_of
from daybook.orchestration.extracting import compare
from daybook.orchestration.tasks import audit, load, publish, transform
from daybook.settings import load_settings
from daybook.sources import load_sources

settings = load_settings()

for source in load_sources(settings).values():
    with dag_of(reconcile_contract(settings, source), settings):
        compare(source.name) >> load() >> transform(settings, has_days=False) >> audit() >> publish()

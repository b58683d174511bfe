"""For each source, an Airflow DAG that takes its days from the source to `analytics`. The shop's is orders_daily."""

from daybook.contracts import daily_contract
from daybook.orchestration.dags import dag_of
from daybook.orchestration.extracting import extract_tasks
from daybook.orchestration.tasks import audit, load, publish, transform
from daybook.orchestration.waiting import wait_for_inputs
from daybook.settings import load_settings
from daybook.sources import load_sources

settings = load_settings()

for source in load_sources(settings).values():
    contract = daily_contract(settings, source)
    with dag_of(contract, settings):
        landed = extract_tasks(source, after=wait_for_inputs(source, contract))
        landed >> load() >> transform(settings) >> audit() >> publish()

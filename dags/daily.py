"""For each source, an Airflow DAG that takes its days from the source to `analytics`. The shop's is orders_daily."""

from airflow.sdk import DAG

from daybook.orchestration.runs import DAY_PARAMS, dag_defaults
from daybook.orchestration.tasks import audit, extract, load, publish, transform
from daybook.orchestration.timetable import BusinessDayTimetable
from daybook.settings import load_settings
from daybook.sources import load_sources

settings = load_settings()

for source in load_sources(settings).values():
    with DAG(source.daily_dag, schedule=BusinessDayTimetable.of(settings), params=DAY_PARAMS, **dag_defaults(settings)):
        extract(source.name) >> load() >> transform(settings) >> audit() >> publish()

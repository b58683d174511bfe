"""For each source, an Airflow DAG that brings in what its cursors missed. The shop's is orders_reconcile."""

from airflow.sdk import DAG, CronTriggerTimetable

from daybook.orchestration.runs import dag_defaults
from daybook.orchestration.tasks import audit, compare, load, publish, transform
from daybook.settings import load_settings
from daybook.sources import load_sources

settings = load_settings()
schedule = CronTriggerTimetable(
    f"{settings.run_at.minute} {(settings.run_at.hour + 1) % 24} * * *", timezone=settings.timezone.key
)

for source in load_sources(settings).values():
    with DAG(source.reconcile_dag, schedule=schedule if settings.schedules else None, **dag_defaults(settings)):
        compare(source.name) >> load() >> transform(settings, has_days=False) >> audit() >> publish()

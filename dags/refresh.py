"""For each database among the sources, an Airflow DAG that publishes today so far."""

from daybook import dag_of, open_site, tasks

for source in open_site().sources.values():
    if source.can_read_today:
        with dag_of(source.refresh_dag):
            tasks.extract_today(source.name) >> tasks.load() >> tasks.transform() >> tasks.audit() >> tasks.publish()

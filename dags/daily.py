"""For each source, an Airflow DAG that takes its days from the source to `analytics`."""

from daybook import dag_of, open_site, tasks

for source in open_site().sources.values():
    with dag_of(source.daily_dag):
        tasks.extract_days(source) >> tasks.load() >> tasks.transform() >> tasks.audit() >> tasks.publish()

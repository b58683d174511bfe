"""For each source, an Airflow DAG that brings in what its daily runs missed."""

from daybook import dag_of, open_site, tasks

for source in open_site().sources.values():
    with dag_of(source.reconcile_dag):
        tasks.compare(source.name) >> tasks.load() >> tasks.transform() >> tasks.audit() >> tasks.publish()

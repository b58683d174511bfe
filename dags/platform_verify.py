"""The Airflow DAG that compares patched models with a rebuild, and mends those that differ."""

from daybook import dag_of, tasks

with dag_of("platform_verify"):
    tasks.verify() >> tasks.transform() >> tasks.audit() >> tasks.publish()

"""The Airflow DAG that alerts on what no failing task would report."""

from daybook import dag_of, tasks

with dag_of("platform_watchdog"):
    tasks.watch() >> tasks.clean()

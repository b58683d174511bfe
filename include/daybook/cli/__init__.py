"""The `daybook` command, and `airflow dags backfill`."""

"""The services that Daybook runs on: Postgres, S3 and Airflow, as local processes or under Compose."""

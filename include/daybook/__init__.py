"""Daybook: orders from Postgres, through S3, dbt and a gate, to tables that readers can trust."""

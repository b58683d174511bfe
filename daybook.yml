# Daybook's settings. An environment variable DAYBOOK_<NAME> overrides each one; docs/settings.md lists them all.

# The first business day. It also holds every older row. Left empty, the first `make up` fixes it at 90 days ago.
start_date:

# A business day is midnight to midnight here.
timezone: UTC

# When yesterday is published, on that zone's clock.
run_at: "03:00"

# What differs between environments. Choose one with DAYBOOK_ENVIRONMENT.
environments:
  dev: {}
  staging: {}
  prod:
    retry_seconds: 60
    # An Airflow Connection whose password is an Apprise URL; see docs/operations.md.
    alert_routes: [on_call]

name: daybook
profile: daybook
config-version: 2
require-dbt-version: ">=1.11.0"

flags:
  send_anonymous_usage_stats: false

models:
  daybook:
    # A plain `select` is rebuilt on every run. A model that reads through the macros in macros/touched.sql is
    # incremental instead.
    +materialized: table
    +incremental_strategy: delete+insert
    +pre-hook: "{{ check_lock() }}"
    +post-hook: "{{ record_build() }}"
    marts:
      +schema: marts
    reports:
      +schema: reports
      +tags: [reports]

seeds:
  daybook:
    +full_refresh: true
    +pre-hook: "{{ check_lock() }}"

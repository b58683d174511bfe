name: daybook
profile: daybook
config-version: 2
require-dbt-version: ">=1.11.0"

# Your own macros, and Daybook's. `source .daybook/env.sh` says where those are.
macro-paths: [macros, "{{ env_var('DBT_DAYBOOK_MACROS', '../include/daybook/dbt_package/macros') }}"]

flags:
  send_anonymous_usage_stats: false

models:
  daybook:
    # A plain `select` is rebuilt whenever its inputs change. A model that reads through `touched` is patched
    # instead. See docs/models.md.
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

# The contract of each source's daily DAG. {source} stands for the source's name. docs/dags.md is rendered from it.
owner: data
tier: 1
outcome: Yesterday's rows of {source} are in `analytics`, checked, before the working day starts.
trigger: business_day
params: [business_date, end_date, reextract, full_refresh]
period: "`business_date` to `end_date` if given; else the logical date in the business time zone."
inputs: ["The tables listed in `include/sources/{source}.yml`."]
outputs:
  - "`<lake_url>/{source}/<table>/dt=<day>/data.parquet`"
  - "`raw_{source}`, `staging` and `marts`, which are private"
  - "`analytics`"
side_effects: [An Asset event for each table that changed., A "data ready" event on each event route.]
on_failure: Readers see the tables that it keeps back as they were, and those get no Asset event. The rest are published.
retries: 4
task_timeout_minutes: 120
max_active_runs: 1
pools: {extract: source_reads, load: warehouse, transform: warehouse, audit: warehouse, publish: warehouse}
deadlines: {source_ready_minutes: 120, run_end_minutes: 180, data_fresh_minutes: 240}
may_trigger: [Operator]
runbook: a-run-failed

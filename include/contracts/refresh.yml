# The contract of each database's refresh DAG. {source} stands for the source's name.
owner: data
tier: 2
outcome: Today's rows of {source} are in `analytics`, checked, within minutes.
trigger: refresh
period: Today so far, and yesterday too until its daily run.
inputs: ["The tables listed in `include/sources/{source}.yml`."]
outputs: ["`<lake_url>/{source}/<table>/dt=<today>/data.parquet`", "`analytics`"]
side_effects: ["The same events as a daily run, if anything has changed."]
on_failure: Readers keep the last refresh. The next one takes all that this one missed.
retries: 1
task_timeout_minutes: 60
max_active_runs: 1
pools: {extract: source_reads, load: warehouse, transform: warehouse, audit: warehouse, publish: warehouse}
deadlines: {run_end_minutes: 30}
may_trigger: [Operator]
runbook: a-run-failed

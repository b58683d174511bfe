# The contract of each source's reconciliation DAG. {source} stands for the source's name.
owner: data
tier: 2
outcome: Deletes, late commits and silent edits in {source} reach `analytics` within a day.
trigger: after_daily
period: Every day that has landed, and today so far once yesterday has.
inputs: ["The tables listed in `include/sources/{source}.yml`.", "`raw_{source}`"]
outputs: ["`<lake_url>/_repairs/{source}/`", "`analytics`"]
side_effects: [The same events as a daily run., A hold on a mass delete.]
on_failure: Readers keep the last publication. Daily runs go on, without the changes that only this DAG finds.
retries: 4
task_timeout_minutes: 120
max_active_runs: 1
pools: {compare: source_reads, load: warehouse, transform: warehouse, audit: warehouse, publish: warehouse}
deadlines: {run_end_minutes: 180}
may_trigger: [Operator]
runbook: a-run-failed

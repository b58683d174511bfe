owner: data
tier: 2
outcome: A patched or windowed model that differs from a rebuild is mended within a week, and someone hears of it.
trigger: 0 12 * * 0
period: None. It judges the present.
inputs: [The private models.]
outputs: ["`analytics`, if a model differed"]
side_effects: [An alert for each model that differed., The same events as a daily run.]
on_failure: Readers keep the last publication. The next run of any DAG rebuilds a model that differed.
retries: 4
task_timeout_minutes: 240
max_active_runs: 1
pools: {verify: warehouse, transform: warehouse, audit: warehouse, publish: warehouse}
deadlines: {run_end_minutes: 240}
may_trigger: [Operator]
runbook: a-run-failed

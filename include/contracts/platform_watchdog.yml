owner: data
tier: 1
outcome: Someone hears of what no failing task would report, such as a run that was never created.
trigger: every_five_minutes
period: None. It judges the present.
inputs: [The ledger., Airflow's REST API.]
outputs: [Incidents in the ledger.]
side_effects:
  - Alerts, and any Asset or "data ready" event that is still owed.
  - A call to the heartbeat URL.
  - Once a day, the removal of old Airflow metadata and logs.
on_failure: Nothing changes for readers. The heartbeat stops, which is the outside monitor's cue.
retries: 1
task_timeout_minutes: 30
max_active_runs: 1
deadlines: {run_end_minutes: 30}
may_trigger: [Operator]
runbook: a-run-failed

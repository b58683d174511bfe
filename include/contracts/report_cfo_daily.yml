owner: finance
tier: 2
outcome: The CFO has a page and a CSV file of each day's revenue, rewritten when that day is corrected.
trigger: publication
tables: [dm_sales]
period: Each published day whose sales have changed since the last report, and the latest.
inputs: ["`analytics.dm_sales`", "`analytics.dm_sales_cumulative`"]
outputs: ["`reports`", "`<reports_url>/cfo_daily/dt=<day>/report.html` and `sales.csv`"]
on_failure: Earlier reports stay as they are. The next run reports every day that was missed.
retries: 4
task_timeout_minutes: 60
max_active_runs: 1
deadlines: {run_end_minutes: 60}
may_trigger: [Operator]
runbook: a-run-failed

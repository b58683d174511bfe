"""A cluster policy that makes every DAG alert when it fails, also one that imports nothing of Daybook's."""

from typing import Any

from airflow.policies import hookimpl


@hookimpl
def dag_policy(dag: Any) -> None:
    # Airflow loads this module while it is itself being imported.
    from daybook.orchestration import airflow_internals, alerting, assets

    for task in dag.tasks:
        task.on_failure_callback = [*task.on_failure_callback, alerting.alert_on_task_failure]
    # A DAG's callback costs a parse of its file. The DAGs that announce publications recover in that task instead.
    if not any(map(assets.alias_of, dag.tasks)):
        airflow_internals.add_dag_callbacks(dag, alerting.recover_on_run_success, alerting.alert_on_run_timeout)

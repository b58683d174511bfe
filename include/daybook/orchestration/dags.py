"""Builds a DAG from its contract."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, AssetAny, CronTriggerTimetable, Param

from daybook.contracts import PARAMS, Contract
from daybook.orchestration.alerting import alert_on_failure
from daybook.orchestration.assets import published_assets
from daybook.orchestration.timetable import BackfillsLast, BusinessDayTimetable
from daybook.settings import Settings

MAX_RETRY_DELAY = timedelta(minutes=10)


@contextmanager
def dag_of(contract: Contract, settings: Settings) -> Iterator[DAG]:
    may_trigger = {"DAGs": {"can_read", "can_edit"}, "DAG Runs": {"can_create"}}
    with DAG(
        contract.dag_id,
        description=contract.outcome,
        doc_md=contract.as_markdown(),
        tags={f"tier {contract.tier}"},
        schedule=_schedule(contract, settings),
        catchup=False,
        max_active_runs=contract.max_active_runs,
        params={name: _param(name) for name in contract.params},
        access_control=dict.fromkeys(contract.may_trigger, may_trigger),
        default_args={
            "owner": contract.owner,
            "execution_timeout": timedelta(minutes=contract.task_timeout_minutes),
            "retries": contract.retries,
            "retry_delay": timedelta(seconds=settings.retry_seconds),
            "retry_exponential_backoff": 2,
            "max_retry_delay": MAX_RETRY_DELAY,
            # By name, because a mapped task cannot store an instance.
            "weight_rule": f"{BackfillsLast.__module__}.{BackfillsLast.__name__}",
            "trigger_rule": "none_failed",  # an optional input may have been skipped
            "on_failure_callback": alert_on_failure,
        },
    ) as dag:
        yield dag
    for task in dag.tasks:
        task.pool = contract.pools.get(task.task_id, task.pool)


def _schedule(contract: Contract, settings: Settings) -> Any:
    if contract.trigger == "business_day":
        return BusinessDayTimetable.of(settings)
    if contract.trigger == "publication":
        assets = published_assets(settings)
        return AssetAny(*assets) if assets else None
    an_hour_later = f"{settings.run_at.minute} {(settings.run_at.hour + 1) % 24} * * *"
    cron = an_hour_later if contract.trigger == "after_daily" else "*/5 * * * *"
    return CronTriggerTimetable(cron, timezone=settings.timezone.key) if settings.schedules else None


def _param(name: str) -> Param:
    if name.endswith("_date"):
        return Param(None, type=["null", "string"], format="date", description=PARAMS[name])
    return Param(False, type="boolean", description=PARAMS[name])

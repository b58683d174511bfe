"""Builds a DAG from its contract."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, AssetAny, CronTriggerTimetable, DeltaTriggerTimetable, Param

from daybook.core.contracts import PARAMS, Contract, required_contract
from daybook.core.errors import Refused
from daybook.core.settings import Settings
from daybook.core.site import Site
from daybook.core.sources import DatabaseSource
from daybook.orchestration import assets
from daybook.orchestration.connections import open_site
from daybook.orchestration.timetable import BackfillsLast, BusinessDayTimetable
from daybook.transform import published_names
from daybook.web.contracts import for_airflow

MAX_RETRY_DELAY = timedelta(minutes=10)


@contextmanager
def dag_of(dag_id: str) -> Iterator[DAG]:
    """The DAG with the schedule, retries, params and roles of its contract, include/contracts/<dag_id>.yml."""
    site = open_site()
    contract = required_contract(site, dag_id)
    may_trigger = {"DAGs": {"can_read", "can_edit"}, "DAG Runs": {"can_create"}}
    with DAG(
        dag_id,
        description=contract.outcome,
        doc_md=for_airflow(contract),
        tags={f"tier {contract.tier}"},
        schedule=_schedule(contract, site),
        catchup=False,
        max_active_runs=contract.max_active_runs,
        params={name: _param(name) for name in contract.params},
        access_control=dict.fromkeys(contract.may_trigger, may_trigger),
        default_args={
            "owner": contract.owner,
            "execution_timeout": timedelta(minutes=contract.task_timeout_minutes),
            "retries": contract.retries,
            "retry_delay": timedelta(seconds=site.settings.retry_seconds),
            "retry_exponential_backoff": 2,
            "max_retry_delay": MAX_RETRY_DELAY,
            # By name, because a mapped task cannot store an instance.
            "weight_rule": f"{BackfillsLast.__module__}.{BackfillsLast.__name__}",
        },
    ) as dag:
        yield dag
    if unknown := contract.pools.keys() - dag.task_dict.keys():
        raise Refused(f"Fix the contract of {dag_id}: `pools` names {min(unknown)}, which is none of its tasks.")
    for task in dag.tasks:
        task.pool = contract.pools.get(task.task_id, task.pool)


def _schedule(contract: Contract, site: Site) -> Any:
    settings = site.settings
    if contract.trigger == "business_day":
        return BusinessDayTimetable.of(settings)
    if contract.trigger == "publication":
        return _any_change(contract, settings)
    if contract.trigger == "manual" or not settings.schedules:
        return None
    if contract.trigger == "refresh":
        source = site.sources[site.source_of_dag(contract.dag_id) or ""]
        minutes = source.refresh_minutes if isinstance(source, DatabaseSource) else None
        return DeltaTriggerTimetable(timedelta(minutes=minutes)) if minutes else None
    an_hour_later = f"{settings.run_at.minute} {(settings.run_at.hour + 1) % 24} * * *"
    named = {"after_daily": an_hour_later, "every_five_minutes": "*/5 * * * *"}
    return CronTriggerTimetable(named.get(contract.trigger, contract.trigger), timezone=settings.timezone.key)


def _any_change(contract: Contract, settings: Settings) -> AssetAny | None:
    marts = published_names.of(settings)
    if unknown := set(contract.tables) - set(marts):
        raise Refused(
            f"Fix include/contracts/{contract.dag_id}.yml: `tables` names {min(unknown)}, which is not a mart. "
            f"These are: {', '.join(marts)}."
        )
    tables = contract.tables or marts
    return AssetAny(*map(assets.asset, tables)) if tables else None


def _param(name: str) -> Param:
    if name.endswith("_date"):
        return Param(None, type=["null", "string"], format="date", description=PARAMS[name])
    return Param(False, type="boolean", description=f"{PARAMS[name]} For a backfill, use Daybook's own page, Run days.")

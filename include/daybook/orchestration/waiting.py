"""Waits for a source's inputs in the triggerer, so that the wait holds no worker."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import date, timedelta
from typing import Any

from airflow.sdk import BaseOperator, Context
from airflow.sdk.exceptions import AirflowSkipException
from airflow.triggers.base import BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from daybook.core.contracts import required_contract
from daybook.core.errors import DaybookError
from daybook.core.sources import Source
from daybook.ledger.coverage import coverage
from daybook.orchestration.connections import open_site
from daybook.orchestration.runs import current_run


def what_is_missing(source: str, name: str, days: list[str]) -> str | None:
    from daybook.operations.readiness import first_unready

    site = open_site()
    needed = site.sources[source].inputs[name]
    try:
        day = first_unready(site, site.sources[source], needed, [date.fromisoformat(each) for each in days])
    except Exception as error:  # a source that is down is not ready, and may yet come up in time
        return f"The input `{name}` of {source} cannot be checked: {error}."
    return f"The input `{name}` of {source} is not ready for {day}." if day else None


class InputReady(BaseTrigger):  # type: ignore[misc]
    """Fires when an input is ready for these days, or at the time `until`."""

    def __init__(self, source: str, name: str, days: list[str], poll_seconds: float, until: float) -> None:
        super().__init__()
        self.question = {"source": source, "name": name, "days": days}
        self.poll_seconds = poll_seconds
        self.until = until

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.InputReady", self.question | {"poll_seconds": self.poll_seconds, "until": self.until}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        ask: Any = sync_to_async(what_is_missing, thread_sensitive=False)
        while (missing := await ask(**self.question)) and time.time() < self.until:
            await asyncio.sleep(min(self.poll_seconds, self.until - time.time()))
        yield TriggerEvent({"missing": missing})


class WaitFor(BaseOperator):  # type: ignore[misc]
    """Waits for one input of a source, for at most `minutes`."""

    def __init__(self, *, source: Source, name: str, minutes: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.source = source
        self.name = name
        self.minutes = minutes
        # The time spent deferred counts towards a task's timeout.
        self.execution_timeout += timedelta(minutes=minutes)

    def execute(self, context: Context) -> None:
        with current_run() as run, run.site.warehouse() as db:
            run.require_first_run(self.source)
            done = set() if run.flag("reextract") else coverage(db, self.source.name).settled
            days = [str(day) for day in run.days if day not in done]
            missing = what_is_missing(self.source.name, self.name, days) if days else None
            run.summary = missing or "ready"
        if missing:
            poll_seconds = self.source.inputs[self.name].poll_seconds
            until = time.time() + self.minutes * 60
            self.defer(trigger=InputReady(self.source.name, self.name, days, poll_seconds, until), method_name="resume")

    def resume(self, context: Context, event: dict[str, Any]) -> None:
        missing = event["missing"]
        with current_run() as run:
            if not missing:
                run.summary = "ready"
            elif self.source.inputs[self.name].optional:
                run.summary = f"{missing} It is optional, so the run goes on without it."
                raise AirflowSkipException(run.summary)
            else:
                again = run.days.command(self.source.name)
                raise DaybookError(f"{missing} It had {self.minutes:g} minutes.\nOnce it is ready:  {again}")


def wait_for_inputs(source: Source) -> list[WaitFor]:
    if not source.inputs:
        return []
    minutes = required_contract(open_site(), source.daily_dag).deadlines.source_ready_minutes
    return [WaitFor(task_id=f"wait_for_{name}", source=source, name=name, minutes=minutes) for name in source.inputs]

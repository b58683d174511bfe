"""Waits for a source's inputs in the triggerer, so that the wait holds no worker."""

import asyncio
import time
from collections.abc import AsyncIterator
from datetime import date, timedelta
from typing import Any

from airflow.sdk import BaseOperator
from airflow.sdk.exceptions import AirflowSkipException
from airflow.triggers.base import BaseTrigger, TriggerEvent
from asgiref.sync import sync_to_async

from daybook import ledger
from daybook.contracts import Contract
from daybook.errors import DaybookError
from daybook.orchestration.runs import connection_url, current_run
from daybook.site import Site
from daybook.sources import Source


def what_is_missing(source: str, name: str, days: list[str]) -> str | None:
    from daybook.readiness import first_unready

    site = Site(url_of=connection_url)
    spec = site.sources[source]
    try:
        day = first_unready(site, spec, spec.inputs[name], [date.fromisoformat(each) for each in days])
    except Exception as error:  # a source that is down is not ready, and may yet come up in time
        return f"The input `{name}` of {source} cannot be checked: {error}."
    return f"The input `{name}` of {source} is not ready for {day}." if day else None


class InputReady(BaseTrigger):  # type: ignore[misc]
    def __init__(self, source: str, name: str, days: list[str], poll_seconds: float, until: float) -> None:
        super().__init__()
        self.question, self.poll_seconds, self.until = (
            {"source": source, "name": name, "days": days},
            poll_seconds,
            until,
        )

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{__name__}.InputReady", self.question | {"poll_seconds": self.poll_seconds, "until": self.until}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        ask: Any = sync_to_async(what_is_missing, thread_sensitive=False)
        while (missing := await ask(**self.question)) and time.time() < self.until:
            await asyncio.sleep(min(self.poll_seconds, self.until - time.time()))
        yield TriggerEvent({"missing": missing})


class WaitFor(BaseOperator):  # type: ignore[misc]
    def __init__(self, *, source: Source, name: str, minutes: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.source, self.name, self.minutes = source, name, minutes
        # The time spent deferred counts towards a task's timeout.
        self.execution_timeout += timedelta(minutes=minutes)

    def execute(self, context: Any) -> None:
        with current_run() as run, run.site.warehouse() as db:
            done = set() if run.flag("reextract") else ledger.published_days(db, self.source.name)
            days = [str(day) for day in run.days if day not in done]
            missing = what_is_missing(self.source.name, self.name, days) if days else None
            run.summary = missing or "ready"
        if missing:
            poll_seconds, until = self.source.inputs[self.name].poll_seconds, time.time() + self.minutes * 60
            self.defer(trigger=InputReady(self.source.name, self.name, days, poll_seconds, until), method_name="resume")

    def resume(self, context: Any, event: dict[str, Any]) -> None:
        missing = event["missing"]
        with current_run() as run:
            if missing and not self.source.inputs[self.name].optional:
                again = f"{run.days.command} --source {self.source.name}"
                raise DaybookError(f"{missing} It had {self.minutes:g} minutes.\nOnce it is ready:  {again}")
            run.summary = f"{missing} It is optional, so the run goes on without it." if missing else "ready"
        if missing:
            raise AirflowSkipException(run.summary)


def wait_for_inputs(source: Source, contract: Contract) -> list[WaitFor]:
    minutes = contract.deadlines.source_ready_minutes
    return [WaitFor(task_id=f"wait_for_{name}", source=source, name=name, minutes=minutes) for name in source.inputs]

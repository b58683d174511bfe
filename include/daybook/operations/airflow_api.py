"""Airflow's REST API, for callers that cannot afford to import Airflow."""

import getpass
import os
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from daybook.core.days import Days
from daybook.core.errors import OK, DaybookError, Refused

PAGE = 100
UNDER_WAY = ["queued", "running"]
FINISHED = ["success", "failed"]


# The two tasks after `publish`. Neither bears on how its run has ended.
THE_REST = "publish_the_rest"
DONE = "done"


class Unreachable(DaybookError):
    """Airflow does not answer, perhaps only for now."""


class WrongLogin(Refused):
    """Airflow knows no such user, or another password."""


def paused(dag: str) -> Refused:
    return Refused(f"{dag} is paused, so the run would never start. Resume it:  airflow dags unpause {dag}")


class Dag(BaseModel):
    """A stale DAG is one that no file defines any more."""

    is_paused: bool
    is_stale: bool


class DagRun(BaseModel):
    """One run of a DAG."""

    dag_run_id: str
    run_type: str
    state: str
    conf: dict[str, Any] | None
    logical_date: datetime | None
    start_date: datetime | None
    end_date: datetime | None
    duration: float | None
    note: str | None

    @property
    def params(self) -> dict[str, Any]:
        return self.conf or {}

    @property
    def day_count(self) -> int:
        """How many days it was asked to take."""
        first = self.params.get("business_date")
        last = self.params.get("end_date")
        if not (first and last):
            return 1
        return len(Days(date.fromisoformat(first), date.fromisoformat(last)))


class Task(BaseModel):
    """One task of one run."""

    dag_id: str
    dag_run_id: str
    task_id: str
    map_index: int
    try_number: int
    state: str | None
    queued_when: datetime | None
    end_date: datetime | None
    duration: float | None


class Outcome(BaseModel):
    """What a task said of itself. One that was killed has said nothing."""

    summary: str = ""
    exit_code: int = OK


class Airflow:
    """The Airflow that the environment names, under the login that it gives, or else under someone's own."""

    def __init__(self, token: str | None = None, login: tuple[str, str] | None = None) -> None:
        self._token = token
        try:
            address = os.environ["DAYBOOK_AIRFLOW_URL"].rstrip("/")
            self.user, self._password = login or (
                os.environ["DAYBOOK_AIRFLOW_USER"],
                os.environ["DAYBOOK_AIRFLOW_PASSWORD"],
            )
        except KeyError as error:
            raise Refused(f"{error.args[0]} is not set. Run `make up`, then `source .daybook/env.sh`.") from None
        # Where people find it. A container reaches it by another address.
        self.url = os.environ.get("STACK_AIRFLOW_URL", address)
        # A proxy from the environment has no business with the local stack's password.
        self._http = httpx.Client(base_url=address, timeout=60, trust_env=address.startswith("https:"))

    def call(self, method: str, *path: object, body: Any = None, api: str = "/api/v2", **params: Any) -> Any:
        """The response's JSON, or None if there is no such thing."""
        url = "/".join([api, *(quote(str(part), safe="") for part in path)])
        if "Authorization" not in self._http.headers:
            self.log_in()
        response = self._request(method, url, json=body, params=params)
        # A token lasts a day by default, and a backfill may wait for longer.
        if response.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            self.log_in()
            response = self._request(method, url, json=body, params=params)
        if response.status_code == httpx.codes.NOT_FOUND:
            return None
        if response.status_code == httpx.codes.FORBIDDEN:
            raise Refused(f"Your login to Airflow may not {method} {url}. Ask for the role Operator, or Admin.")
        if response.is_error:
            error_type = Unreachable if response.is_server_error else Refused
            raise error_type(f"Airflow refused {method} {url}: {response.text}")
        return response.json() if response.content else {}

    def _request(self, method: str, url: str, **options: Any) -> httpx.Response:
        try:
            return self._http.request(method, url, **options)
        except httpx.TransportError as error:
            raise Unreachable(f"Airflow does not answer at {self.url} ({error}). Start it with `make up`.") from None

    def wake_task_api(self) -> None:
        """Airflow builds it at its first request, for which the first task would wait ten seconds."""
        self._request("GET", "/execution/health")

    def log_in(self) -> None:
        if self._token is not None:
            self._http.headers["Authorization"] = f"Bearer {self._token}"
            return
        self._http.headers.pop("Authorization", None)
        self._http.cookies.clear()
        response = self._request("POST", "/auth/token", json={"username": self.user, "password": self._password})
        if response.is_error:
            raise WrongLogin(f"Airflow refused the login of {self.user}. Check DAYBOOK_AIRFLOW_PASSWORD.")
        self._http.headers["Authorization"] = f"Bearer {response.json()['access_token']}"

    def pages(self, key: str, *path: object, **params: Any) -> Iterator[dict[str, Any]]:
        offset = 0
        while answer := self.call("GET", *path, limit=PAGE, offset=offset, **params):
            yield from answer[key]
            if len(answer[key]) < PAGE:
                return
            offset += PAGE

    def dag(self, dag: str) -> Dag | None:
        found = self.call("GET", "dags", dag)
        return Dag(**found) if found else None

    def import_errors(self) -> dict[str, str]:
        """For each DAG file that cannot be imported, the traceback."""
        return {each["filename"]: each["stack_trace"] for each in self.pages("import_errors", "importErrors")}

    def require_unpaused(self, dag: str) -> None:
        if (found := self.dag(dag)) and found.is_paused:
            raise paused(dag)

    def set_paused(self, dag: str, is_paused: bool) -> None:
        self.call("PATCH", "dags", dag, body={"is_paused": is_paused}, update_mask="is_paused")

    def run(self, dag: str, run_id: str) -> DagRun | None:
        found = self.call("GET", "dags", dag, "dagRuns", run_id)
        return DagRun(**found) if found else None

    def runs(self, dag: str, **params: Any) -> Iterator[DagRun]:
        return (DagRun(**each) for each in self.pages("dag_runs", "dags", dag, "dagRuns", **params))

    def latest_successes(self, dag: str) -> Iterator[DagRun]:
        return self.runs(dag, state="success", order_by="-end_date")

    def tasks(self, dag: str = "~", run_id: str = "~", **params: Any) -> list[Task]:
        """To Airflow, ~ means any DAG or any run."""
        found = self.pages("task_instances", "dags", dag, "dagRuns", run_id, "taskInstances", **params)
        return [Task(**each) for each in found]

    def outcome(self, task: Task) -> Outcome:
        path = ("dags", task.dag_id, "dagRuns", task.dag_run_id, "taskInstances", task.task_id)
        entry = self.call("GET", *path, "xcomEntries", "outcome", map_index=task.map_index, stringify=False)
        return Outcome(**entry["value"]) if entry else Outcome()

    def trigger(self, dag: str, conf: dict[str, Any], who: str | None = None, note: str | None = None) -> str:
        """Start a run with no logical date, since two runs cannot share one. Returns its id.

        The id starts with its days. People may share a login, so by default it ends with the user of this machine.
        """
        days = "_to_".join(dict.fromkeys(filter(None, [conf.get("business_date"), conf.get("end_date")])))
        person = re.sub(r"[^A-Za-z0-9_-]", "_", who or getpass.getuser())
        run_id = "__".join(filter(None, ["manual", days, f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}", person]))
        body = {"dag_run_id": run_id, "logical_date": None, "conf": conf, "note": note}
        if self.call("POST", "dags", dag, "dagRuns", body=body) is None:
            raise Refused(f"Airflow has no DAG {dag}. See `airflow dags list-import-errors`.")
        return run_id

    def link(self, dag: str, run_id: str) -> str:
        return f"{self.url}/dags/{dag}/runs/{quote(run_id, safe='')}"

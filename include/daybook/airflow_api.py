"""Airflow's REST API, for callers that cannot afford to import Airflow."""

import getpass
import os
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any
from urllib.parse import quote

import httpx

from daybook.days import Days
from daybook.errors import DaybookError, Refused

PAGE = 100


class Unreachable(DaybookError):
    pass


def days_in(run: Any) -> int:
    """How many days a run was asked to take."""
    first, last = run["conf"].get("business_date"), run["conf"].get("end_date")
    return len(Days(date.fromisoformat(first), date.fromisoformat(last))) if first and last else 1


class Airflow:
    def __init__(self) -> None:
        try:
            self.url = os.environ["DAYBOOK_AIRFLOW_URL"].rstrip("/")
            self._login = {
                "username": os.environ["DAYBOOK_AIRFLOW_USER"],
                "password": os.environ["DAYBOOK_AIRFLOW_PASSWORD"],
            }
        except KeyError as error:
            raise Refused(f"{error.args[0]} is not set. Run `make up`, then `source .daybook/env.sh`.") from None
        # A proxy from the environment has no business with the local stack's password.
        self._http = httpx.Client(base_url=self.url, timeout=60, trust_env=self.url.startswith("https:"))

    def call(self, method: str, *path: object, body: Any = None, **params: Any) -> Any:
        """The response's JSON, or None if there is no such thing."""
        url = "/api/v2/" + "/".join(quote(str(part), safe="") for part in path)
        try:
            if "Authorization" not in self._http.headers:
                self._log_in()
            response = self._http.request(method, url, json=body, params=params)
        except httpx.TransportError as error:
            raise Unreachable(f"Airflow does not answer at {self.url} ({error}). Start it with `make up`.") from None
        if response.status_code == 404:
            return None
        if response.is_error:
            error_type = Unreachable if response.is_server_error else Refused
            raise error_type(f"Airflow refused {method} {url}: {response.text}")
        return response.json() if response.content else {}

    def _log_in(self) -> None:
        response = self._http.post("/auth/token", json=self._login)
        if response.is_error:
            raise Refused(f"Airflow refused the login of {self._login['username']}. Check DAYBOOK_AIRFLOW_PASSWORD.")
        self._http.headers["Authorization"] = f"Bearer {response.json()['access_token']}"

    def pages(self, key: str, *path: object, **params: Any) -> Iterator[Any]:
        offset = 0
        while page := (self.call("GET", *path, limit=PAGE, offset=offset, **params) or {}).get(key):
            yield from page
            if len(page) < PAGE:
                return
            offset += PAGE

    def runs(self, dag: str, **params: Any) -> Iterator[Any]:
        return self.pages("dag_runs", "dags", dag, "dagRuns", **params)

    def tasks(self, dag: str, run_id: str) -> list[Any]:
        return list(self.pages("task_instances", "dags", dag, "dagRuns", run_id, "taskInstances"))

    def outcome(self, task: Any) -> dict[str, Any]:
        """What a task said of itself. Empty if it was killed before it could."""
        path = ("dags", task["dag_id"], "dagRuns", task["dag_run_id"], "taskInstances", task["task_id"])
        entry = self.call("GET", *path, "xcomEntries", "outcome", map_index=task["map_index"], stringify=False)
        return dict(entry["value"]) if entry else {}

    def trigger(self, dag: str, conf: dict[str, Any]) -> str:
        """Start a run with no logical date, since two runs cannot share one. Returns its id.

        Airflow records the login, which people may share, so the id also names the user of this machine.
        """
        who = re.sub(r"[^A-Za-z0-9_-]", "_", getpass.getuser())
        run_id = f"manual__{datetime.now(UTC):%Y-%m-%dT%H%M%S.%f}__{who}"
        self.call("POST", "dags", dag, "dagRuns", body={"dag_run_id": run_id, "logical_date": None, "conf": conf})
        return run_id

    def link(self, dag: str, run_id: str) -> str:
        return f"{self.url}/dags/{dag}/runs/{quote(run_id, safe='')}"

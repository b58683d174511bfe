"""Starts an Airflow run, shows its progress and waits for it."""

import time
from collections.abc import Callable, Iterator
from textwrap import indent
from typing import Any, TypeVar

from daybook.airflow_api import Airflow, Unreachable
from daybook.cli.output import console
from daybook.errors import Refused

T = TypeVar("T")
FINISHED = ("success", "failed")
MARKS = {"success": "✓", "failed": "✗", "skipped": "-"}
PARSE_SECONDS = 150  # longer than a round of parsing
OUTAGE_SECONDS = 300


def known_dag(airflow: Airflow, dag: str) -> Any:
    """The DAG, once Airflow has parsed it."""
    started = time.monotonic()
    while not (found := airflow.call("GET", "dags", dag)) or found["is_stale"]:
        errors = "".join(f"\n{each['stack_trace']}" for each in airflow.pages("import_errors", "importErrors"))
        # An import error may be an old one, but not for long.
        if time.monotonic() - started > PARSE_SECONDS / (5 if errors else 1):
            raise Refused(f"Airflow has no DAG {dag}. See `airflow dags list-import-errors`.{errors}")
        time.sleep(0.5)
    return found


def require_unpaused(airflow: Airflow, dag: str) -> None:
    if known_dag(airflow, dag)["is_paused"]:
        raise Refused(f"{dag} is paused, so the run would never start. Resume it:  airflow dags unpause {dag}")


def polls(read: Callable[[], T], seconds: float) -> Iterator[T]:
    """Call `read` for ever, riding out a restart of Airflow or of its database."""
    answered = time.monotonic()
    while True:
        try:
            yield read()
            answered = time.monotonic()
        except Unreachable:
            if time.monotonic() - answered > OUTAGE_SECONDS:
                raise
        time.sleep(seconds)


def run_dag(dag: str, conf: dict[str, Any]) -> int:
    airflow = Airflow()
    require_unpaused(airflow, dag)
    return follow(airflow, dag, airflow.trigger(dag, conf))


def follow(airflow: Airflow, dag: str, run_id: str) -> int:
    """Print each task's summary as it ends, and return the run's exit code."""
    console.print(f"{dag}: {airflow.link(dag, run_id)}", style="dim")
    shown: dict[tuple[object, ...], int] = {}

    def look() -> str:
        run = airflow.call("GET", "dags", dag, "dagRuns", run_id) or {"state": "failed"}
        tasks = sorted(airflow.tasks(dag, run_id), key=lambda task: task["end_date"] or "")
        for task in tasks:
            attempt = (task["task_id"], task["map_index"], task["try_number"], task["state"])
            if attempt in shown:
                continue
            if task["state"] in MARKS:
                shown[attempt] = show(airflow, task)
            elif task["state"] == "up_for_retry":
                shown[attempt] = 0
                console.print(f"↻ {task['task_id']} will be tried again. {(run['note'] or '').strip()}", style="yellow")
        running = [task["task_id"] for task in tasks if task["state"] in ("running", "deferred")]
        spinner.update(", ".join(running) or "waiting for Airflow")
        return str(run["state"])

    with console.status("waiting for Airflow") as spinner:
        state = next(state for state in polls(look, 0.5) if state in FINISHED)
    exit_code = max(shown.values(), default=0)
    return exit_code if state == "success" else 2 if exit_code == 2 else 1


def show(airflow: Airflow, task: Any) -> int:
    outcome = airflow.outcome(task)
    silent = "It ended without a word; see its log." if task["state"] == "failed" else ""
    first, _, rest = (outcome.get("summary") or silent).partition("\n")
    line = f"{MARKS[task['state']]} {task['task_id']:<10}{task['duration'] or 0:6.1f} s  {first}"
    console.print(
        line + (f"\n{indent(rest, '    ')}" if rest else ""), style="red" if task["state"] == "failed" else ""
    )
    return int(outcome.get("exit_code", 0))

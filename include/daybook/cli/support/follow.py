"""Starts an Airflow run, shows its progress and waits for it."""

import time
from collections.abc import Callable, Iterator
from textwrap import indent
from typing import Any, TypeVar

from daybook.cli.support.output import console
from daybook.core.errors import FAILED, HELD, OK, WRONG_CALL, Refused
from daybook.operations import logins, run_notes
from daybook.operations.airflow_api import DONE, FINISHED, THE_REST, Airflow, Dag, DagRun, Task, Unreachable, paused

T = TypeVar("T")
MARKS = {"success": "✓", "failed": "✗", "skipped": "-"}
PARSE_SECONDS = 150  # longer than a round of parsing
# An import error may be an old one, but not for long.
IMPORT_ERROR_SECONDS = 30
OUTAGE_SECONDS = 300
SHARE_OF_THE_WAIT = 0.03
LONGEST_PAUSE = 3


def known_dag(airflow: Airflow, dag_id: str) -> Dag:
    """The DAG, once Airflow has parsed it."""
    started = time.monotonic()
    while True:
        dag = airflow.dag(dag_id)
        if dag and not dag.is_stale:
            return dag
        errors = "".join(f"\n{trace}" for trace in airflow.import_errors().values())
        patience = IMPORT_ERROR_SECONDS if errors else PARSE_SECONDS
        if time.monotonic() - started > patience:
            raise Refused(f"Airflow has no DAG {dag_id}. See `airflow dags list-import-errors`.{errors}")
        time.sleep(0.5)


def require_unpaused(airflow: Airflow, dag: str) -> None:
    if known_dag(airflow, dag).is_paused:
        raise paused(dag)


def polls(read: Callable[[], T], seconds: float) -> Iterator[T]:
    """Call `read` for ever, riding out a restart of Airflow or of its database."""
    started = answered = time.monotonic()
    while True:
        try:
            yield read()
            answered = time.monotonic()
        except Unreachable:
            if time.monotonic() - answered > OUTAGE_SECONDS:
                raise
        # Each look takes processor time from the run, so a long one is looked at less often.
        time.sleep(max(seconds, min((time.monotonic() - started) * SHARE_OF_THE_WAIT, LONGEST_PAUSE)))


def run_dag(dag: str, conf: dict[str, Any]) -> int:
    airflow = logins.as_this_person()
    require_unpaused(airflow, dag)
    return follow(airflow, dag, airflow.trigger(dag, conf))


def follow(airflow: Airflow, dag: str, run_id: str) -> int:
    """Print each task's summary as it ends, and return the run's exit code."""
    console.print(f"{dag}: {airflow.link(dag, run_id)}", style="dim")
    seen = set()
    exit_codes = set()

    def look() -> tuple[DagRun | None, list[Task]]:
        return airflow.run(dag, run_id), airflow.tasks(dag, run_id)

    with console.status("waiting for Airflow") as spinner:
        for run, tasks in polls(look, 0.5):
            if not run:
                return FAILED
            for task in sorted(tasks, key=lambda task: str(task.end_date)):
                attempt = (task.task_id, task.map_index, task.try_number, task.state)
                if attempt not in seen and task.task_id != DONE:
                    seen.add(attempt)
                    exit_codes.add(_report(airflow, run, task))
            if run.state in FINISHED:
                break
            running = [task.task_id for task in tasks if task.state in ("running", "deferred")]
            spinner.update(", ".join(running) or "waiting for Airflow")

    if run and run.state == "success":
        return HELD if HELD in exit_codes else OK
    return WRONG_CALL if WRONG_CALL in exit_codes else FAILED


def _report(airflow: Airflow, run: DagRun, task: Task) -> int:
    if task.task_id == THE_REST and not (task.state == "success" and airflow.outcome(task).summary):
        return OK
    if task.state in MARKS:
        return show(airflow, task)
    if task.state == "up_for_retry":
        cause = run_notes.own_part(run.note).partition("\n")[2].strip()
        console.print(f"↻ {task.task_id} will be tried again. {cause}", style="yellow")
    return OK


def show(airflow: Airflow, task: Task) -> int:
    """Print how a task ended, and return its exit code."""
    outcome = next(polls(lambda: airflow.outcome(task), 0.5))
    has_failed = task.state == "failed"
    summary = outcome.summary
    if has_failed and not summary:
        summary = "It ended without a word; see its log."
    headline, _, details = summary.partition("\n")
    text = f"{MARKS[task.state or '']} {task.task_id:<10}{task.duration or 0:6.1f} s  {headline}"
    if details:
        text += "\n" + indent(details, "    ")
    console.print(text, style="red" if has_failed else "")
    return outcome.exit_code

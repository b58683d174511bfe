"""How long a run will take, judged by earlier ones."""

from itertools import islice
from math import ceil
from statistics import median
from typing import Any

from daybook.airflow_api import Airflow, days_in
from daybook.cli.output import duration
from daybook.days import Days

NO_HISTORY = "No run has finished yet, so there is no estimate."


def for_one_run(airflow: Airflow, dag: str, days: Days) -> str:
    runs = [(days_in(run), run["duration"]) for run in _recent(airflow, dag) if run["run_type"] != "backfill"]
    if not runs:
        return NO_HISTORY
    # A run costs a fixed amount, and a little more for each day.
    fewest = min(count for count, _ in runs)
    fixed = median(seconds for count, seconds in runs if count == fewest)
    rates = [max(0, seconds - fixed) / (count - fewest) for count, seconds in runs if count > fewest]
    a_day = median(rates) if rates else fixed / max(fewest, 30)
    return _about(fixed + a_day * max(0, len(days) - fewest), len(runs))


def for_backfill(airflow: Airflow, dag: str, days: int, at_once: int) -> str:
    runs = _recent(airflow, dag)
    if backfilled := [run["duration"] for run in runs if run["run_type"] == "backfill"]:
        return _about(median(backfilled) * ceil(days / at_once), len(backfilled))
    # Runs that go together share their builds, which are about half of a run.
    return _about(min(run["duration"] for run in runs) * (days + 1) / 2, len(runs)) if runs else NO_HISTORY


def _recent(airflow: Airflow, dag: str) -> list[Any]:
    return [run for run in islice(airflow.runs(dag, state="success", order_by="-end_date"), 100) if run["duration"]]


def _about(seconds: float, runs: int) -> str:
    return f"Estimate: about {duration(seconds)}, from {runs} earlier run{'s' * (runs > 1)}."

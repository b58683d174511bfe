"""How long a run will take, judged by earlier ones."""

from itertools import islice
from math import ceil
from statistics import median

from daybook.cli.support.output import duration
from daybook.core.days import Days
from daybook.operations.airflow_api import Airflow, DagRun

NO_HISTORY = "No run has finished yet, so there is no estimate."
RECENT_RUNS = 100
# With no range to go by, this many more days are taken to double a run's time.
DAYS_TO_DOUBLE = 30


def for_one_run(airflow: Airflow, dag: str, days: Days) -> str:
    runs = [(run.day_count, seconds) for run, seconds in _recent(airflow, dag) if run.run_type != "backfill"]
    if not runs:
        return NO_HISTORY
    # A run costs a fixed amount, and a little more for each day.
    fewest = min(count for count, _ in runs)
    fixed = median(seconds for count, seconds in runs if count == fewest)
    rates = [max(0, seconds - fixed) / (count - fewest) for count, seconds in runs if count > fewest]
    a_day = median(rates) if rates else fixed / max(fewest, DAYS_TO_DOUBLE)
    return _about(fixed + a_day * max(0, len(days) - fewest), len(runs))


def for_backfill(airflow: Airflow, dag: str, days: int, at_once: int) -> str:
    runs = _recent(airflow, dag)
    if not runs:
        return NO_HISTORY
    if backfilled := [seconds for run, seconds in runs if run.run_type == "backfill"]:
        return _about(median(backfilled) * ceil(days / at_once), len(backfilled))
    # Runs that go together share their builds, which are about half of a run.
    quickest = min(seconds for _, seconds in runs)
    return _about(quickest * (days + 1) / 2, len(runs))


def _recent(airflow: Airflow, dag: str) -> list[tuple[DagRun, float]]:
    return [(run, run.duration) for run in islice(airflow.latest_successes(dag), RECENT_RUNS) if run.duration]


def _about(seconds: float, runs: int) -> str:
    basis = "1 earlier run" if runs == 1 else f"{runs} earlier runs"
    return f"Estimate: about {duration(seconds)}, from {basis}."

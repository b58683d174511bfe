"""Each try of each task, for the health page."""

from dataclasses import dataclass
from datetime import date, datetime

from psycopg.types.range import Range

from daybook.core.days import ONE_DAY, Days
from daybook.core.errors import FAILED, HELD, OK
from daybook.core.postgres import Connection, pairs, record, records, scalar, scalars, sql_file

# These act on all that is waiting, whatever their run's days.
SHARED_TASKS = ("load", "transform", "audit", "publish")


@dataclass(frozen=True)
class Attempt:
    """How one try of a task ended."""

    dag_id: str
    run_id: str
    task_id: str
    ended_at: datetime
    seconds: float
    exit_code: int
    summary: str


def add(db: Connection, attempt: Attempt, days: Days | None) -> None:
    query = """
        insert into daybook.attempts
        values (%(dag_id)s, %(run_id)s, %(task_id)s, %(days)s, %(ended_at)s, %(seconds)s, %(exit_code)s, %(summary)s)
    """
    covered = Range(days.first, days.last, "[]") if days else None
    db.execute(query, vars(attempt) | {"days": covered})


def latest_failures(db: Connection, limit: int) -> list[Attempt]:
    query = """
        select dag_id, run_id, task_id, ended_at, seconds, exit_code, summary from daybook.attempts
        where exit_code = %s
        order by ended_at desc
        limit %s
    """
    return records(db, Attempt, query, [FAILED, limit])


def latest_with(db: Connection, exit_code: int, dag_ids: list[str] | None = None) -> Attempt | None:
    """Of the tasks that work in the warehouse, in these DAGs or in any."""
    query = """
        select dag_id, run_id, task_id, ended_at, seconds, exit_code, summary from daybook.attempts
        where exit_code = %s and task_id = any(%s) and coalesce(dag_id = any(%s::text[]), true)
        order by ended_at desc
        limit 1
    """
    return record(db, Attempt, query, [exit_code, list(SHARED_TASKS), dag_ids])


def has_passed_since(db: Connection, failure: Attempt, dag_ids: list[str], for_any_day: bool) -> bool:
    """Whether that task has since got through in one of these DAGs."""
    query = """
        select coalesce(%(for_any_day)s and count(*) > 0 or range_agg(later.days) @> failed.days, count(*) > 0)
        from daybook.attempts as failed
        join daybook.attempts as later on later.task_id = failed.task_id and later.ended_at > failed.ended_at
        where (failed.run_id, failed.task_id, failed.ended_at) = (%(run_id)s, %(task_id)s, %(ended_at)s)
            and later.dag_id = any(%(dag_ids)s) and later.exit_code = any(%(passing)s)
        group by failed.days
    """
    asked = {"for_any_day": for_any_day, "dag_ids": dag_ids, "passing": [OK, HELD]}
    return bool(scalar(db, query, vars(failure) | asked))


def summaries(db: Connection, dag_id: str, run_id: str) -> dict[str, str]:
    """What each task of a run said last."""
    query = "select task_id, summary from daybook.attempts where (dag_id, run_id) = (%s, %s) order by ended_at"
    return pairs(db, query, [dag_id, run_id])


def failed_days(db: Connection, dag_id: str) -> list[Days]:
    query = "select days from daybook.attempts where dag_id = %s and exit_code = %s and days is not null"
    return [Days(each.lower, each.upper - ONE_DAY) for each in scalars(db, query, [dag_id, FAILED])]


def run_times(db: Connection, dag_id: str, limit: int) -> list[tuple[date, float]]:
    """The seconds of work in each of the latest runs of a single day, oldest first."""
    latest = db.execute(sql_file(__file__, "run_times.sql", dag=dag_id, limit=limit)).fetchall()
    return latest[::-1]


def forget_before(db: Connection, cutoff: datetime) -> None:
    db.execute("delete from daybook.attempts where ended_at < %s", [cutoff])

"""Each try of each task, for the health page."""

from dataclasses import dataclass
from datetime import date, datetime

from psycopg.types.range import Range

from daybook.core.days import ONE_DAY, Days
from daybook.core.errors import FAILED
from daybook.core.postgres import Connection, records, scalars, sql_file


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


def failed_days(db: Connection, dag_id: str) -> list[Days]:
    query = "select days from daybook.attempts where dag_id = %s and exit_code = %s and days is not null"
    return [Days(each.lower, each.upper - ONE_DAY) for each in scalars(db, query, [dag_id, FAILED])]


def run_times(db: Connection, dag_id: str, limit: int) -> list[tuple[date, float]]:
    """The seconds of work in each of the latest runs of a single day, oldest first."""
    latest = db.execute(sql_file(__file__, "run_times.sql", dag=dag_id, limit=limit)).fetchall()
    return latest[::-1]


def forget_before(db: Connection, cutoff: datetime) -> None:
    db.execute("delete from daybook.attempts where ended_at < %s", [cutoff])

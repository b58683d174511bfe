"""What can stop a call of dbt: a fault, which is explained, and an analyst's open transaction, which is ended."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import sql_file
from daybook.core.site import Site
from daybook.transform.dbt_internals import Result

TRANSIENT = re.compile(
    r"connection (to|already|refused|reset|timed|is|not)\b|(terminating|many|remaining) connection|too many clients"
    r"|server closed|EOF detected|deadlock detected|canceling statement|database system|no space left|lost the lock",
    re.IGNORECASE,
)
BAD_KEY = re.compile(r"is duplicated|duplicate key|contains null values|not-null constraint")
# Postgres quotes a rejected row whole, which may hold personal data.
QUOTED_ROW = re.compile(r"\s*DETAIL:  Failing row.*")
PATIENCE_SECONDS = 2
MEND = "Mend the model or the data, and run again."


def of_whole_call(exception: BaseException | None, results: list[Result]) -> Blocked | NotYet | None:
    """For a call that failed. None if the fault lies with single models or tests, and the rest can go on."""
    failed = [each for each in results if each.has_failed]
    causes = [str(exception)] if exception else []
    causes += [f"{each.name}: {cause(each)}" for each in failed]
    message = "dbt failed.\n" + "\n".join(causes)
    if not causes or TRANSIENT.search(message):
        return NotYet(message)
    if exception or any(each.node_id.startswith("operation.") for each in failed):
        return Blocked(f"{message}\nReaders still see the last publication. {MEND}")
    return None


def cause(result: Result) -> str:
    message = QUOTED_ROW.sub("", result.message)
    if BAD_KEY.search(message):
        return f"{message}\nA model's unique_key must be neither null nor repeated."
    return message


@contextmanager
def without_blockers(site: Site) -> Iterator[None]:
    """dbt cannot replace a table that an open transaction has read. A notebook may leave one open for days."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(PATIENCE_SECONDS):
            # If the warehouse is gone, dbt says so.
            with suppress(psycopg.Error), site.warehouse() as db:
                db.execute(sql_file(__file__, "end_blockers.sql", seconds=PATIENCE_SECONDS))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()

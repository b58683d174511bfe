"""Changing a published table's shape, which readers have to wait for."""

from collections.abc import Iterator
from contextlib import contextmanager

from psycopg import errors

from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection, sql

LOCK_TIMEOUT = "2s"


@contextmanager
def exclusively(db: Connection, table: str) -> Iterator[None]:
    """Waiting long for an exclusive lock would queue every new reader behind it."""
    db.execute(sql("set local lock_timeout = {timeout}", timeout=LOCK_TIMEOUT))
    try:
        yield
    except errors.LockNotAvailable:
        raise NotYet(f"{table} has to change shape, and a long query is reading it.") from None
    except errors.DependentObjectsStillExist as error:
        raise Blocked(
            f"{table} has to change shape, but {error.diag.message_detail}.\n"
            "Readers still see the last publication. Drop or change what is in the way, and run again."
        ) from None

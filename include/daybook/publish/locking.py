"""What can stand in the way of a published table: a long reader, or something that has been built on it."""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import errors

from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection, sql
from daybook.ledger.builds import Model

LOCK_TIMEOUT = "2s"
MOVE_IT = "Drop or change what is in the way, and run again."


class InTheWay(Blocked):
    """One model cannot be published. Others may."""

    def __init__(self, message: str, model: str) -> None:
        super().__init__(message)
        self.model = model


@contextmanager
def writing(model: Model) -> Iterator[None]:
    """Lay a refusal at this model's door."""
    try:
        yield
    except Blocked as error:
        raise InTheWay(str(error), model.name) from None
    except (psycopg.IntegrityError, errors.FeatureNotSupported, errors.RaiseException) as error:
        # The detail of such an error quotes a row.
        message = f"{model.published_name} cannot be written: {error.diag.message_primary}.\n{MOVE_IT}"
        raise InTheWay(message, model.name) from None


@contextmanager
def exclusively(db: Connection, table: str) -> Iterator[None]:
    """Waiting long for an exclusive lock would queue every new reader behind it."""
    db.execute(sql("set local lock_timeout = {timeout}", timeout=LOCK_TIMEOUT))
    try:
        yield
    except errors.LockNotAvailable:
        raise NotYet(f"{table} has to change shape, and a long query is reading it.") from None
    except errors.DependentObjectsStillExist as error:
        raise Blocked(f"{table} has to change shape, but {error.diag.message_detail}.\n{MOVE_IT}") from None

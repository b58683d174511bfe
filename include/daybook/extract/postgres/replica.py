"""A replica is only read once it holds all that a run is to cover."""

import time
from datetime import datetime

import psycopg

from daybook.core.errors import Blocked, NotYet
from daybook.core.postgres import Connection, scalar

# Any one of these shows that a replica holds every commit made before an instant. No service allows them all.
PROOFS = (
    "select pg_last_xact_replay_timestamp() >= %s",
    # An idle primary commits nothing. So it is enough to have replayed all that it had when it last spoke.
    """
    select last_msg_send_time >= %s and latest_end_lsn <= pg_last_wal_replay_lsn()
    from pg_stat_wal_receiver where status = 'streaming'
    """,
    """
    select least(now(), last_update_timestamp) - replica_lag_in_msec * interval '1 millisecond' >= %s
    from aurora_replica_status() where server_id = aurora_db_instance_identifier()
    """,
)


def has_reached(db: Connection, instant: datetime) -> bool:
    """Whether this server holds every commit made before that instant. A primary always does."""
    if not scalar(db, "select pg_is_in_recovery()"):
        return True
    refusals = []
    for proof in PROOFS:
        try:
            if scalar(db, proof, [instant]):
                return True
        except psycopg.DatabaseError as error:
            if db.broken:
                raise
            refusals.append(error.diag.message_primary)
    if len(refusals) == len(PROOFS):
        raise Blocked(
            f"{db.info.host} is a replica that will not say how far it has come ({refusals[0]}), so a day might be"
            " read short. Point the source's Connection at the primary."
        )
    return False


def wait_for(db: Connection, source: str, instant: datetime, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not has_reached(db, instant):
        if time.monotonic() >= deadline:
            raise NotYet(
                f"The source {source} is a replica that has not reached {instant}. Check its replication. "
                "If the primary is idle, grant pg_read_all_stats to the reading role, so that Daybook can tell."
            )
        time.sleep(0.5)

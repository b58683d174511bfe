"""Has the local services give up the disk space that held erased values, and blanks those in their logs."""

import re
import time

import httpx

from daybook.core.settings import state_dir
from daybook.stack import databases
from daybook.stack.state import State

# SeaweedFS frees the parts of a replaced object about a second later.
DELETION_SECONDS = 3
LOGS = ("logs", "airflow/logs")


def wipe_files(state: State) -> None:
    """Postgres removes the files of its log after a checkpoint, and SeaweedFS rewrites its volumes."""
    with databases.superuser(state) as db:
        db.execute("select pg_switch_wal()")
        db.execute("checkpoint")
    time.sleep(DELETION_SECONDS)
    url = f"http://{state.address('master')}/vol/vacuum"
    httpx.get(url, params={"garbageThreshold": "1e-12"}, timeout=None, trust_env=False).raise_for_status()


def blank_in_logs(pattern: re.Pattern[bytes]) -> None:
    """In place, since a service may be writing to the end of the file."""
    for path in (path for folder in LOGS for path in (state_dir() / folder).rglob("*") if path.is_file()):
        for match in pattern.finditer(path.read_bytes()):
            with path.open("r+b") as file:
                file.seek(match.start())
                file.write(b"*" * len(match[0]))

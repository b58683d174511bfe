"""Has the stack's services give up the disk space that held erased values, and blanks those in their logs."""

import json
import re
import subprocess
import sys
import time

from daybook.core.errors import DaybookError
from daybook.core.settings import state_dir
from daybook.operations.erasure import matching
from daybook.stack import compose, databases, programs, seaweed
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
    if compose.is_in_use():
        said = compose.run_in("s3", ["weed", "shell", "-master=127.0.0.1:9333"], seaweed.VACUUM)
    else:
        weed = programs.services_dir(state) / "programs" / "bin" / "weed"
        master = f"-master={state.address('master')}.{state.ports['master.grpc']}"
        command = [str(weed), f"-config_dir={state_dir() / 'keys'}", "shell", master]
        said = subprocess.check_output(command, input=seaweed.VACUUM, text=True, stderr=subprocess.STDOUT)
    if "error" in said.lower():
        raise DaybookError(f"SeaweedFS could not rewrite its volumes: {said}\nRun this command again.")


def blank_in_logs(values: list[str]) -> None:
    if compose.is_in_use():
        compose.run_in("scheduler", ["python", "-m", __name__], json.dumps(values))
    else:
        _blank_here(matching.byte_pattern(values))


def _blank_here(pattern: re.Pattern[bytes]) -> None:
    """In place, since a service may be writing to the end of the file."""
    for path in (path for folder in LOGS for path in (state_dir() / folder).rglob("*") if path.is_file()):
        for match in pattern.finditer(path.read_bytes()):
            with path.open("r+b") as file:
                file.seek(match.start())
                file.write(b"*" * len(match[0]))


if __name__ == "__main__":
    _blank_here(matching.byte_pattern(json.load(sys.stdin)))

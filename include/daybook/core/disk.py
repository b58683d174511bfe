"""Makes what has been written to files outlast a power cut."""

import os
import time
from contextlib import suppress
from pathlib import Path

# The kernel writes older changes out by itself, as a rule within half a minute.
RECENT_SECONDS = 600
# Under Compose, SeaweedFS keeps the log of its elections to itself. That holds nothing of the lake.
ELECTIONS = "m9333"


def flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_recent(folder: Path) -> None:
    """Whichever process wrote them. That may be renaming and deleting files meanwhile."""
    since = time.time() - RECENT_SECONDS
    for path in (folder, *folder.rglob("*")):
        if path.is_relative_to(folder / ELECTIONS):
            continue
        with suppress(FileNotFoundError):
            if path.stat().st_mtime > since:
                flush(path)

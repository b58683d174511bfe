"""Makes what has been written to files outlast a power cut."""

import os
import time
from contextlib import suppress
from pathlib import Path

# The kernel writes older changes out by itself, as a rule within half a minute.
RECENT_SECONDS = 600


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
        # Under Compose, SeaweedFS keeps its election log to itself. That holds nothing of the lake.
        with suppress(FileNotFoundError, PermissionError):
            if path.stat().st_mtime > since:
                flush(path)

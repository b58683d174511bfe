"""The most memory that any task of a stack takes, above that of the process which it is forked from."""

import threading
from contextlib import suppress

import psutil

from benchmarks.platform import Platform

SECONDS_BETWEEN_LOOKS = 0.25


class TaskMemory:
    def __init__(self, platform: Platform) -> None:
        [self.parent] = [
            process
            for process in psutil.process_iter(["cmdline", "environ", "ppid"])
            if "multiprocessing.forkserver" in " ".join(process.info["cmdline"] or ())
            and (process.info["environ"] or {}).get("DAYBOOK_HOME") == str(platform.home)
            and "multiprocessing.forkserver" not in " ".join(process.parent().cmdline())
        ]
        self.megabytes = 0.0
        self._is_done = threading.Event()
        self._watcher = threading.Thread(target=self._watch)

    def __enter__(self) -> "TaskMemory":
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_done.set()
        self._watcher.join()

    def _watch(self) -> None:
        imports = self.parent.memory_info().rss
        while not self._is_done.wait(SECONDS_BETWEEN_LOOKS):
            for task in self.parent.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    self.megabytes = max(self.megabytes, (task.memory_info().rss - imports) / 2**20)

"""A listener, so that the process which tasks are forked from does its imports before the first run needs it."""

import multiprocessing
from multiprocessing import forkserver
from typing import Any

from airflow.listeners import hookimpl


@hookimpl
def on_starting(component: Any) -> None:
    if multiprocessing.get_start_method(allow_none=True) == "forkserver":
        forkserver.ensure_running()

"""A listener. The process that tasks are forked from does its imports while Airflow starts, and not in the first run."""

import multiprocessing
from multiprocessing import forkserver
from typing import Any

from airflow.listeners import hookimpl


@hookimpl
def on_starting(component: Any) -> None:
    if multiprocessing.get_start_method(allow_none=True) == "forkserver":
        forkserver.ensure_running()

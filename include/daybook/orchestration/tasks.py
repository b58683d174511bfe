"""The tasks that DAG files are made of. This module is `daybook.tasks`."""

from daybook.orchestration.extracting import compare, extract_days, extract_today
from daybook.orchestration.reports import latest_publication, report_models
from daybook.orchestration.stages import audit, load, publish, verify
from daybook.orchestration.transform import transform
from daybook.orchestration.watchdog import clean, watch

__all__ = [
    "audit",
    "clean",
    "compare",
    "extract_days",
    "extract_today",
    "latest_publication",
    "load",
    "publish",
    "report_models",
    "transform",
    "verify",
    "watch",
]

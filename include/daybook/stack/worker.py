"""Starts a Celery worker that shares no disk with any other: it parses the dbt project for itself first."""

import os
import sys
from pathlib import Path

from daybook.orchestration.connections import open_site
from daybook.transform import dbt

if __name__ == "__main__":
    dbt.read_project(dbt.production_environment(open_site()), ["parse"])
    airflow = str(Path(sys.executable).with_name("airflow"))
    os.execv(airflow, [airflow, "celery", "worker", *sys.argv[1:]])

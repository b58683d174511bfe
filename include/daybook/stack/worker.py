"""Starts a Celery worker that shares no disk with any other: it parses the dbt project for itself first."""

import os
import sys
from pathlib import Path

from daybook.orchestration.connections import open_site
from daybook.transform import dbt, parsing

if __name__ == "__main__":
    site = open_site()
    parsing.write_manifest(site.settings, dbt.production_environment(site))
    airflow = str(Path(sys.executable).with_name("airflow"))
    os.execv(airflow, [airflow, "celery", "worker", *sys.argv[1:]])

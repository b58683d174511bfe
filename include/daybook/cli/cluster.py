"""The steps of `daybook up` for Airflow's Helm chart, whose own environment names every service."""

import os
import sys

from daybook.cli.support.output import run_command
from daybook.core.errors import Refused
from daybook.orchestration.connections import open_site
from daybook.stack import bootstrap


def migrate() -> None:
    """Once for each release."""
    if os.environ.get("DAYBOOK_AIRFLOW_USER") != "admin" or not os.environ.get("DAYBOOK_AIRFLOW_PASSWORD"):
        raise Refused("The watchdog has no login. Set DAYBOOK_AIRFLOW_USER to admin, and DAYBOOK_AIRFLOW_PASSWORD.")
    site = open_site()
    bootstrap.prepare_warehouse(site)
    bootstrap.publish_empty_tables(site)
    # Last, because the other pods wait for it.
    bootstrap.prepare_airflow({"admin": os.environ["DAYBOOK_AIRFLOW_PASSWORD"]}, dict(os.environ))


def parse() -> None:
    """Once in each pod, since they share no disk."""
    bootstrap.document_models(open_site())


if __name__ == "__main__":
    run_command({"migrate": migrate, "parse": parse}[sys.argv[1]])

"""Who runs a command, and the analyst's login, which says whose grants count."""

import getpass
import os

from daybook.core.errors import Refused
from daybook.core.postgres import connect, scalar

VARIABLE = "DAYBOOK_ANALYST_URL"


def person() -> str:
    """Their login to Airflow, unless it is the one that everybody shares."""
    login = os.environ.get("DAYBOOK_AIRFLOW_USER", "admin")
    return getpass.getuser() if login == "admin" else login


def analyst_url() -> str:
    if not os.environ.get(VARIABLE):
        raise Refused(f"{VARIABLE} is not set. Set it to your login, or:  source .daybook/env.sh")
    return os.environ[VARIABLE]


def analyst_role() -> str:
    with connect(analyst_url()) as db:
        return str(scalar(db, "select current_user"))

"""The analyst's login, which says whose grants count."""

import os

from daybook.core.errors import Refused
from daybook.core.postgres import connect, scalar

VARIABLE = "DAYBOOK_ANALYST_URL"


def analyst_url() -> str:
    if not os.environ.get(VARIABLE):
        raise Refused(f"{VARIABLE} is not set. Set it to your login, or:  source .daybook/env.sh")
    return os.environ[VARIABLE]


def analyst_role() -> str:
    with connect(analyst_url()) as db:
        return str(scalar(db, "select current_user"))

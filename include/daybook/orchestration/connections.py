"""The one way to Airflow's Connections, for tasks and for commands, so that both find the same services."""

import json
import os
from typing import Any
from urllib.parse import quote, urlencode

from daybook.core import relay
from daybook.core.errors import DaybookError, Refused
from daybook.core.settings import Settings, load_settings
from daybook.core.site import Site
from daybook.orchestration import airflow_internals


def open_site(settings: Settings | None = None) -> Site:
    """The project's settings and sources. No service is asked anything until it is used."""
    return Site(settings or load_settings(), url_of)


def url_of(connection: str) -> str:
    url = _find_url(connection)
    relay.reach(url)
    return url


def _find_url(connection: str) -> str:
    """From a secrets backend, else the environment, else Airflow's database."""
    variable = f"AIRFLOW_CONN_{connection.upper()}"
    # A task always asks Airflow, which then masks the password in its log.
    is_task = airflow_internals.is_supervised()
    if not is_task:
        # Airflow takes seconds to import, so a command reads the variable itself where Airflow would do just that.
        if variable in os.environ and not os.environ.get("AIRFLOW__SECRETS__BACKEND"):
            return os.environ[variable]
        if "AIRFLOW_HOME" not in os.environ and "DAYBOOK_ANALYST_URL" in os.environ:
            raise Refused(
                "This command needs the pipeline's own logins, which an analyst has not. See the pages instead."
            )
        if "AIRFLOW_HOME" not in os.environ:
            raise Refused(f"{variable} is not set. Run `make up`, then `source .daybook/env.sh`.")

    from airflow.sdk import Connection
    from airflow.sdk.exceptions import AirflowNotFoundException

    find = Connection.get if is_task else airflow_internals.connection_from_database
    try:
        return _as_url(find(connection))
    except AirflowNotFoundException:
        raise DaybookError(f"Airflow has no Connection {connection!r}. Add it under Admin, Connections.") from None


def _as_url(connection: Any) -> str:
    """Airflow's own `get_uri` hides extras under a key that libpq refuses."""

    def quoted(part: str | None) -> str:
        return quote(part or "", safe="")

    scheme = "postgresql" if (connection.conn_type or "").startswith("postgres") else "generic"
    login = f"{quoted(connection.login)}:{quoted(connection.password)}"
    port = f":{connection.port}" if connection.port else ""
    given = {name: value for name, value in connection.extra_dejson.items() if value is not None}
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
    extras = urlencode(texts, quote_via=quote)
    return f"{scheme}://{login}@{quoted(connection.host)}{port}/{quoted(connection.schema)}?{extras}".rstrip("?")

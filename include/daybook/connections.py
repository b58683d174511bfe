"""Airflow's Connections, for code that runs outside a task and must find the same services as the tasks."""

import os

from daybook.errors import NoConnection
from daybook.settings import Settings, load_settings
from daybook.site import Site, as_url, url_from_environment


def open_site(settings: Settings | None = None) -> Site:
    return Site(settings or load_settings(), _url_of)


def _url_of(connection: str) -> str:
    """From a secrets backend, else the environment, else Airflow's database. Airflow takes seconds to import."""
    is_in_environment = f"AIRFLOW_CONN_{connection.upper()}" in os.environ
    if "AIRFLOW_HOME" not in os.environ or (is_in_environment and not os.environ.get("AIRFLOW__SECRETS__BACKEND")):
        return url_from_environment(connection)
    from airflow.exceptions import AirflowNotFoundException
    from airflow.models import Connection

    try:
        return as_url(Connection.get_connection_from_secrets(connection))
    except AirflowNotFoundException:
        raise NoConnection(connection) from None

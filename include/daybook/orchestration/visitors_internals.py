"""What the pages need of Airflow's API server, which it does not promise to plugins. Read when raising its version."""

from collections.abc import Iterator
from typing import Any

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.models.resource_details import DagAccessEntity, DagDetails
from airflow.api_fastapi.common.types import UIAlert
from airflow.api_fastapi.core_api.routes.ui import config
from airflow.api_fastapi.core_api.security import GetUserDep, get_token_cookie
from airflow.configuration import conf
from fastapi import HTTPException, Request, status

from daybook.orchestration.connections import open_site
from daybook.web import notices
from daybook.web.visits import Visitor


def identify(request: Request, user: GetUserDep) -> Visitor:
    """A plugin's pages are open to anyone unless they borrow Airflow's own checks."""
    manager = get_auth_manager()
    if not manager.is_authorized_dag(method="GET", user=user):
        raise HTTPException(status.HTTP_403_FORBIDDEN, "These pages need the role Viewer. Ask an administrator.")

    def may_trigger(dag_id: str) -> bool:
        entity = DagAccessEntity.RUN
        return bool(
            manager.is_authorized_dag(method="POST", access_entity=entity, details=DagDetails(id=dag_id), user=user)
        )

    token = request.headers.get("Authorization", "").partition(" ")[2] or get_token_cookie(request) or ""
    return Visitor(user.get_name(), token, conf.get("api", "secret_key"), may_trigger)


class _Alerts:
    """Airflow goes through these for each view of its home page."""

    def __init__(self, others: Any) -> None:
        self.others = others

    def __iter__(self) -> Iterator[Any]:
        yield from (UIAlert(text=text, category=category) for text, category in notices.shut_gates(open_site()))
        yield from self.others


def add_home_page_alerts() -> None:
    """The public way is airflow_local_settings.py, which is the user's to write."""
    config.DASHBOARD_UIALERTS = _Alerts(config.DASHBOARD_UIALERTS)

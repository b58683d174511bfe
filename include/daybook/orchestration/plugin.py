"""Registers Daybook's timetable, priorities and pages with Airflow."""

import sys

from airflow.plugins_manager import AirflowPlugin

from daybook.orchestration.timetable import BackfillsLast, BusinessDayTimetable

PAGES = {"health": "Health", "report": "Report", "dbt_docs": "dbt docs"}


class DaybookPlugin(AirflowPlugin):  # type: ignore[misc]
    name = "daybook"
    timetables = (BusinessDayTimetable,)
    priority_weight_strategies = (BackfillsLast,)
    external_views = [
        {"name": name, "href": f"/daybook/{page}", "url_route": f"daybook_{page}", "category": "Daybook"}
        for page, name in PAGES.items()
    ]


# Every Airflow process loads this module, and only the API server should pay for the pages.
if "airflow.api_fastapi.app" in sys.modules and "api-server" in sys.argv:
    from daybook.orchestration.web import app

    DaybookPlugin.fastapi_apps = [{"app": app, "url_prefix": "/daybook", "name": "Daybook"}]

"""Registers Daybook's timetable, priorities and pages with Airflow."""

from airflow.plugins_manager import AirflowPlugin

from daybook.core.settings import home
from daybook.orchestration import airflow_internals
from daybook.orchestration.timetable import BackfillsLast, BusinessDayTimetable


class DaybookPlugin(AirflowPlugin):  # type: ignore[misc]
    """Found by Airflow through the package's entry point."""

    name = "daybook"
    timetables = (BusinessDayTimetable,)
    priority_weight_strategies = (BackfillsLast,)


def _add_pages() -> None:
    from daybook.orchestration import visitors_internals
    from daybook.orchestration.connections import open_site
    from daybook.web.app import all_pages, create_app
    from daybook.web.visits import PAGES

    pages = all_pages(home())
    app = create_app(pages, open_site, visitors_internals.identify)
    DaybookPlugin.fastapi_apps = [{"app": app, "url_prefix": PAGES, "name": "Daybook"}]
    # With a `url_route`, Airflow would show each in a frame, from which it can neither be printed nor downloaded.
    DaybookPlugin.external_views = [
        {"name": "Daybook", "href": f"{PAGES}/", "nav_top_level": True},
        *({"name": page.title, "href": f"{PAGES}/{page.path}", "category": "Daybook"} for page in pages),
    ]
    visitors_internals.add_home_page_alerts()


# Every Airflow process loads this module, and only the API server should pay for the pages.
if airflow_internals.is_api_server():
    _add_pages()
if airflow_internals.is_scheduler():
    from daybook.orchestration import head_start

    DaybookPlugin.listeners = [head_start]

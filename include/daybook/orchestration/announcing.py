"""Tells downstream of each publication that it has not heard of: by Asset, and on each event route."""

from datetime import timedelta
from typing import Any

from daybook.orchestration import assets
from daybook.orchestration.runs import Run, connection_url
from daybook.publish import announcements
from daybook.site import Site


def announce(run: Run, older_than: timedelta = timedelta(0)) -> dict[str, str]:
    """For a task that was given ANNOUNCES. Returns why, for each route that did not take its event."""
    from daybook.publish import events

    with run.site.warehouse() as db:
        for table, publications in announcements.unannounced(db, older_than).items():
            run.context["outlet_events"][assets.PUBLISHED].add(assets.asset(table), {"publications": publications})
        failures = events.deliver(run.site, db)
    run.summary += "".join(f"\nThe route {route} is still owed an event: {why}." for route, why in failures.items())
    return failures


def _mark_announced(context: Any) -> None:
    """Airflow calls this once it has stored the task's Asset events. A crash before then means announcing again."""
    events = context["outlet_events"][assets.PUBLISHED].asset_alias_events
    if publications := {each for event in events for each in event.extra["publications"]}:
        with Site(url_of=connection_url).warehouse() as db:
            announcements.mark_announced(db, sorted(publications))


ANNOUNCES = {"outlets": [assets.PUBLISHED], "on_success_callback": _mark_announced}

"""Tells downstream of each publication that it has not heard of: by Asset, and on each event route."""

from datetime import timedelta

from airflow.sdk import Context

from daybook.ledger import publications
from daybook.orchestration import airflow_internals, assets
from daybook.orchestration.connections import open_site
from daybook.orchestration.runs import Run


def announce(run: Run, older_than: timedelta = timedelta(0)) -> dict[str, str]:
    """For a task that was given ANNOUNCES. Returns why, for each route that did not take its event."""
    from daybook.publish import events

    outlet = run.context["outlet_events"][assets.alias_of(run.context["task"])]
    with run.site.warehouse() as db:
        for table, publication_ids in publications.unannounced(db, older_than).items():
            outlet.add(assets.asset(table), {"publications": publication_ids})
        failures = events.deliver(run.site, db)
    for route, why in failures.items():
        run.summary += f"\nThe route {route} is still owed an event: {why}."
    return failures


def _mark_announced(context: Context) -> None:
    """Airflow calls this once it has stored the task's Asset events. A crash before then means announcing again."""
    extras = airflow_internals.emitted_extras(context, assets.alias_of(context["task"]))
    announced = {each for extra in extras for each in extra["publications"]}
    if announced:
        with open_site().warehouse() as db:
            publications.mark_announced(db, sorted(announced))


ANNOUNCES = {"outlets": [assets.PUBLISHED], "on_success_callback": _mark_announced}

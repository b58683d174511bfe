"""Whether a source's input is ready for a day."""

from datetime import date, datetime

from daybook.airflow_api import Airflow
from daybook.days import Days, days_of_run
from daybook.errors import Refused
from daybook.postgres import connect, scalar, sql
from daybook.site import Site
from daybook.sources import Input, Source


def first_unready(site: Site, source: Source, needed: Input, days: list[date]) -> date | None:
    if needed.sql:
        with connect(site.url_of(needed.connection or source.connection)) as db:
            db.execute("set default_transaction_read_only = on; set statement_timeout = '1min'")
            return next(
                (day for day in days if not scalar(db, needed.sql.replace("{day}", sql("{day}", day=day).as_string()))),
                None,
            )
    if needed.marker:
        bucket, _, path = needed.marker.removeprefix("s3://").partition("/")
        store = site.store(f"s3://{bucket}", needed.connection or "lake")
        paths = {day: path.replace("{day}", str(day)) for day in days}
        return next((day for day, path in paths.items() if path not in store.etags(path)), None)
    return _first_without_a_run(site, needed.dag or "", days)


def _first_without_a_run(site: Site, dag: str, days: list[date]) -> date | None:
    missing = set(days)
    for run in Airflow().runs(dag, state="success", order_by="-end_date"):
        logical_date = run["logical_date"] and datetime.fromisoformat(run["logical_date"])
        try:
            covered = days_of_run(
                site.settings, run["conf"] or {}, logical_date, datetime.fromisoformat(run["end_date"])
            )
        except Refused:  # a run of no finished business day
            covered = Days(date.max, date.min)
        missing.difference_update(covered)
        if not missing:
            break
    return min(missing, default=None)

"""Whether a source's input is ready for a day."""

from datetime import date

from daybook.core.days import days_of_run
from daybook.core.errors import Refused
from daybook.core.postgres import connect, scalar, sql
from daybook.core.s3 import split_url
from daybook.core.site import Site
from daybook.core.sources import Input, Source
from daybook.operations.airflow_api import Airflow


def first_unready(site: Site, source: Source, needed: Input, days: list[date]) -> date | None:
    if needed.sql:
        return _first_without_an_answer(site.url_of(needed.connection or source.connection), needed.sql, days)
    if needed.marker:
        return _first_without_a_marker(site, needed.connection or "lake", needed.marker, days)
    return _first_without_a_run(site, needed.dag or "", days)


def _first_without_an_answer(url: str, query: str, days: list[date]) -> date | None:
    with connect(url) as db:
        db.execute("set default_transaction_read_only = on; set statement_timeout = '1min'")
        for day in days:
            literal = sql("{day}", day=day).as_string()
            if not scalar(db, query.replace("{day}", literal)):
                return day
    return None


def _first_without_a_marker(site: Site, connection: str, marker: str, days: list[date]) -> date | None:
    bucket, pattern = split_url(marker)
    store = site.store(f"s3://{bucket}", connection)
    for day in days:
        path = pattern.replace("{day}", str(day))
        if path not in store.etags(path):
            return day
    return None


def _first_without_a_run(site: Site, dag: str, days: list[date]) -> date | None:
    missing = set(days)
    for run in Airflow().latest_successes(dag):
        if not run.end_date:
            continue
        try:
            missing.difference_update(days_of_run(site.settings, run.params, run.logical_date, run.end_date))
        except Refused:  # a run of no finished business day
            continue
        if not missing:
            break
    return min(missing, default=None)

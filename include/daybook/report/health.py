"""The health page: the ledger at a glance."""

from datetime import date, datetime, timedelta
from typing import Any

from daybook import decisions, ledger, pages
from daybook.alerts import incidents
from daybook.contracts import daily_contract
from daybook.days import Days, last_due
from daybook.postgres import Connection, sql_file
from daybook.report import paths
from daybook.site import Site
from daybook.sources import Source
from daybook.status import read_status

WEEKS = 52
POINTS = 28


def render(site: Site, now: datetime) -> bytes:
    status = read_status(site, now)
    if status["failing_checks"] or status["holds"]:
        documented = site.store(site.settings.reports_url).etags(paths.DATA_DOCS)
        for check in status["failing_checks"] + status["holds"]:
            path = paths.data_docs_path(check["source"], check["table"], check["check"])
            check["data_docs"] = path if path in documented else None
    with site.warehouse() as db:
        return pages.render(
            "health",
            now=now.astimezone(site.settings.timezone),
            environment=site.settings.environment,
            status=status,
            sources=[_source(site, db, source, now) for source in site.sources.values()],
            incidents=incidents.open_incidents(db),
            failures=db.execute(
                "select * from daybook.attempts where exit_code = 1 order by ended_at desc limit 5"
            ).fetchall(),
            decisions=decisions.history(db)[::-1][:20],
            count="{:,}".format,
            seconds="{:.1f} s".format,
        )


def _source(site: Site, db: Connection, source: Source, now: datetime) -> dict[str, Any]:
    settings, build = site.settings, ledger.last_build(db)
    due, loaded = last_due(settings, now), ledger.loaded_days(db, source.name)
    query = "select days from daybook.attempts where dag_id = %s and exit_code = 1 and days is not null"
    failed = [row.days for row in db.execute(query, [source.daily_dag])]
    verdict = build and ("blocked" if build.error else build.verdict)
    waiting = verdict if verdict in ("blocked", "held") else "waiting"
    states = dict.fromkeys(loaded, waiting) | dict.fromkeys(ledger.published_days(db, source.name), "published")

    def state(day: date) -> str:
        if day in states:
            return states[day]
        if any(day in each for each in failed):
            return "failed"
        return "missing" if settings.start_date <= day <= due else "none"

    # With idle schedules the days of interest may lie years back.
    last = max(loaded) if loaded and not settings.schedules else max([due, *loaded])
    first = max(settings.start_date, last - timedelta(weeks=WEEKS))
    deadline = incidents.fresh_by(settings, daily_contract(settings, source), due)
    is_published = due < settings.start_date or due in ledger.loaded_days(db, source.name, ledger.published_mark(db))
    return {
        "name": source.name,
        "calendar": [(day, state(day)) for day in Days(first - timedelta(days=first.weekday()), last)],
        "due": due,
        "deadline": deadline,
        "freshness": "fresh" if is_published else "late" if deadline and now > deadline else "due",
        "volumes": db.execute(sql_file("daily_volumes", source=source.name, limit=POINTS)).fetchall()[::-1],
        "run_times": db.execute(sql_file("run_times", dag=source.daily_dag, limit=POINTS)).fetchall()[::-1],
    }

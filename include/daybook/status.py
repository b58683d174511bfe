"""The state of the platform, from the ledger alone."""

from datetime import date, datetime
from typing import Any

from daybook import ledger
from daybook.alerts.incidents import open_incidents
from daybook.audit.holds import open_holds
from daybook.days import Days, last_due, ranges
from daybook.postgres import Connection
from daybook.site import Site


def read_status(site: Site, now: datetime) -> dict[str, Any]:
    with site.warehouse() as db, db.transaction():
        db.execute("set transaction isolation level repeatable read")
        publication, build, holder = ledger.last_publication(db), ledger.last_build(db), ledger.lock_holder(db)
        findings = db.execute("select * from daybook.findings order by severity, check_name").fetchall()
        return {
            "sources": {name: _source(site, db, name, now) for name in site.sources},
            "publication": publication and {"id": publication.publication_id, "at": publication.published_at},
            "build_error": build and build.error,
            "failing_checks": [_finding(each) for each in findings if each.severity == "block"],
            "warnings": [_finding(each) for each in findings if each.severity in ("alert", "warn")],
            "holds": [
                {
                    "id": hold.hold_id,
                    "check": hold.check_name,
                    "source": hold.source,
                    "table": hold.table_name,
                    "message": hold.message,
                    "since": hold.opened_at,
                }
                for hold in open_holds(db)
            ],
            "alerts": [{"title": each.title, "since": each.opened_at} for each in open_incidents(db)],
            "lock": holder and holder._asdict(),
        }


def _source(site: Site, db: Connection, name: str, now: datetime) -> dict[str, Any]:
    published, loaded = ledger.loaded_days(db, name, ledger.published_mark(db)), ledger.loaded_days(db, name)
    due, latest = last_due(site.settings, now), max(published, default=None)
    expected = Days(site.settings.start_date, max(due, latest or due))
    return {
        "published": _ranges(published),
        "waiting": _ranges(loaded - ledger.published_days(db, name)),
        "gaps": _ranges({day for day in expected if day not in loaded}),
        "freshness": {"latest_day": latest, "due_day": due, "is_fresh": due in published or due < expected.first},
    }


def _ranges(days: set[date]) -> list[dict[str, date]]:
    return [vars(each) for each in ranges(days)]


def _finding(row: Any) -> dict[str, Any]:
    return {
        "check": row.check_name,
        "source": row.source,
        "table": row.table_name,
        "message": row.message,
        "next_step": row.next_step,
    }

"""Rebuilds the warehouse from the lake alone, to the last publication."""

import json
from collections import defaultdict
from datetime import datetime
from typing import Any

from psycopg.sql import Identifier

from daybook import decisions, ledger, raw
from daybook.errors import Blocked, Refused
from daybook.lake import paths
from daybook.lake.objects import Damaged, LakeObject
from daybook.lake.store import Store
from daybook.load import load_objects
from daybook.postgres import Connection, joined, sql
from daybook.publish import publication
from daybook.site import Site
from daybook.threads import map_ahead
from daybook.transform import transform

# What the lake can give back. Incidents and the history of runs are not there, and stay as they are.
REBUILT = (
    "loads",
    "objects",
    "batches",
    "builds",
    "models",
    "findings",
    "holds",
    "decisions",
    "decided",
    "publications",
)


def restore(site: Site, skip_damaged: bool = False) -> str:
    """What was landed and not published stays in the lake, for the next run to load and judge."""
    with ledger.locked(site, "restore") as db:
        records = _read_all(site.lake, paths.PUBLICATIONS)
        if not records:
            raise Refused(
                f"{site.lake.url} holds no publication. Check lake_url, or load the history with `daybook run`."
            )
        last, wanted = records[-1], _published_batches(site, records)
        problems = _drop_damaged(site.lake, wanted)
        if problems and not skip_damaged:
            next_step = "Nothing was changed. Put them back, or restore without them:  daybook restore --skip-damaged"
            raise Blocked("\n".join([*problems, next_step]))
        made = [decisions.Decision(**each) for each in _read_all(site.lake, paths.DECISIONS)]
        included = {each for record in records for each in record["decisions"]}
        if lost := included - {each.decision_id for each in made}:
            raise Blocked(
                f"{site.lake.url}/{decisions.path_of(min(lost))} is missing. Nothing was changed. Put it back."
            )
        with db.transaction():
            _start_afresh(site, db, records)
            for table in site.tables:
                mine = {path: each for path, each in wanted.items() if paths.is_of(table, path)}
                load_objects(site.lake, db, table, sorted(mine), last["mark"], only=mine)
            for decision in made:
                if decision.decision_id in included:
                    _record(site, db, decision)
        transform(site, full_refresh=True, locked=db)
        build = ledger.last_build(db)
        try:
            # That state has passed the gate, unless other models have just made something else of it.
            is_same = not problems and [build.project, build.code] == last["logic"]
            verdict = publication.republish(site, db, build, is_judged=is_same)
        finally:
            for decision in made:
                if decision.decision_id > last["mark"]:
                    with db.transaction():
                        _record(site, db, decision)
    summary = (
        f"Restored publication {last['publication_id']} of {last['published_at'][:16]} UTC,"
        f" from {len(wanted):,} objects."
    )
    return "\n".join([*problems, verdict.summary if verdict.is_held else summary])


def _read_all(lake: Store, prefix: str) -> list[Any]:
    def read(path: str) -> Any:
        try:
            record = json.loads(lake.read(path))
        except ValueError:
            raise Blocked(
                f"{lake.url}/{path} is damaged. Nothing was changed. Put back an earlier version of it."
            ) from None
        if record.pop("format") > paths.RECORD_FORMAT:
            raise Refused(f"A later Daybook wrote {lake.url}/{path}. Upgrade this one.")
        return record

    return list(map_ahead(read, sorted(lake.etags(prefix)), 4))


def _published_batches(site: Site, records: list[Any]) -> dict[str, set[datetime]]:
    batches, mark = defaultdict(set), 0
    for record in records:
        if record["after_mark"] != mark:
            lost = f"{site.lake.url}/{paths.publication_path(record['publication_id'] - 1)}"
            raise Blocked(f"{lost} is missing. Nothing was changed. Put it back.")
        mark = record["mark"]
        for path, observed_at in record["batches"]:
            if any(paths.is_of(table, path) for table in site.tables):
                batches[path].add(datetime.fromisoformat(observed_at))
    return batches


def _drop_damaged(lake: Store, wanted: dict[str, set[datetime]]) -> list[str]:
    """Name every object that cannot give what was published from it, and leave out those that give nothing."""

    def inspect(path: str) -> tuple[str, str | None, bool]:
        try:
            with LakeObject(lake, path) as found:
                is_whole = wanted[path] <= found.by_time.keys()
        except lake.client.exceptions.NoSuchKey:
            return path, f"{lake.url}/{path} is missing.", False
        except Damaged as error:
            return path, str(error).splitlines()[0], False
        return path, None if is_whole else f"{lake.url}/{path} lacks rows that were published from it.", True

    results = list(map_ahead(inspect, list(wanted), 3))
    for path, _, is_readable in results:
        if not is_readable:
            del wanted[path]
    return [problem for _, problem, _ in results if problem]


def _start_afresh(site: Site, db: Connection, records: list[Any]) -> None:
    for table in site.tables:
        raw.ensure(db, table, table.columns)
    emptied = [*(table.raw for table in site.tables), *(Identifier("daybook", name) for name in REBUILT)]
    db.execute(sql("truncate {tables}", tables=joined(emptied)))
    db.execute("insert into daybook.loads values (%s)", [records[-1]["mark"]])
    for record in records:
        # Whether downstream heard of the last one is not known, so it will hear again.
        heard = None if record is records[-1] else record["published_at"]
        db.execute(
            "insert into daybook.publications values (%(publication_id)s, %(mark)s, %(published_at)s,"
            " %(tables)s, %(days)s::date[], %(heard)s, %(heard)s)",
            record | {"heard": heard},
        )


def _record(site: Site, db: Connection, decision: decisions.Decision) -> None:
    db.execute("insert into daybook.loads values (%s) on conflict do nothing", [decision.decision_id])
    decisions.record(site, db, decision)

"""What people decide about rows and holds. Each decision is a load of its own, and is written to the lake."""

import csv
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import psycopg

from daybook import ledger, raw
from daybook.errors import Refused
from daybook.lake import paths
from daybook.postgres import Connection, definitions, names, scalar, sql, sql_file
from daybook.site import Site
from daybook.sources import Table


@dataclass
class Decision:
    """`items` pairs a check (none for a quarantine) with what the decision covers, as JSON text."""

    kind: str
    source: str
    table_name: str
    subject: str
    items: list[tuple[str | None, str]] = field(default_factory=list)
    revokes: int | None = None
    why: str = ""
    who: str = ""
    decision_id: int = 0
    decided_at: str = ""


def accept(db: Connection, table: Table, keys: list[str]) -> Decision:
    failing: dict[str, list[str]] = {}
    for row in db.execute(
        "select check_name, unnest(keys) as key from daybook.findings"
        " where (source, table_name) = (%s, %s) and severity in ('block', 'hold')",
        [table.source, table.name],
    ):
        failing.setdefault(row.key, []).append(row.check_name)
    rows = _current_rows(db, table, keys)
    if passing := [key_text(table, key) for key in rows if key not in failing]:
        raise Refused(
            f"{table.name} {_sample(passing)}: no check fails, so there is nothing to accept. See `daybook status`."
        )
    items = [(check, content) for key, content in rows.items() for check in failing[key]]
    return Decision("accept", table.source, table.name, _sample(keys), list(items))


def quarantine(db: Connection, table: Table, keys: list[str]) -> Decision:
    rows = _current_rows(db, table, keys)
    return Decision("quarantine", table.source, table.name, _sample(keys), [(None, each) for each in rows.values()])


def erase(db: Connection, table: Table, key: str) -> Decision:
    """The row need not be in raw: an erasure also holds for what lands later."""
    return Decision("erase", table.source, table.name, key, [(None, each) for each in _look_up(db, table, [key])])


def approve(db: Connection, hold_id: int) -> Decision:
    hold = db.execute("select * from daybook.holds where hold_id = %s and closed_at is null", [hold_id]).fetchone()
    if not hold:
        raise Refused(f"There is no open hold {hold_id}. `daybook status` lists those that are.")
    items = [(hold.check_name, item) for item in hold.items]
    return Decision("approve", hold.source, hold.table_name, f"hold {hold_id}: {hold.message}", items)


def revoke(db: Connection, decision_id: int) -> Decision:
    query = "select source, table_name, kind from daybook.in_force where decision_id = %s"
    earlier = db.execute(query, [decision_id]).fetchone()
    if earlier and earlier.kind == "erase":
        raise Refused("An erasure is for good, and cannot be taken back.")
    if not earlier:
        raise Refused(f"There is no decision {decision_id} in force. `daybook decisions` lists them.")
    return Decision("revoke", earlier.source, earlier.table_name, f"{earlier.kind} {decision_id}", revokes=decision_id)


def decide(site: Site, propose: Callable[[Connection], Decision], why: str, who: str) -> Decision:
    """Make a decision, for the next run to publish."""
    if not why.strip():
        raise Refused("Say why, with --why: whoever finds this decision later will need to know.")
    with ledger.locked(site, "a decision") as db, db.transaction():
        if not ledger.last_load(db):
            raise Refused("The warehouse is empty. Run a day first, or:  daybook restore")
        decision = propose(db)
        decision.why, decision.who = why, who
        decision.decision_id, decision.decided_at = ledger.next_load(db), str(scalar(db, "select now()"))
        record(site, db, decision)
        site.lake.write_json(path_of(decision.decision_id), {"format": paths.RECORD_FORMAT} | asdict(decision))
    return decision


def history(db: Connection) -> list[Any]:
    return db.execute(
        "select decision.*, later.decision_id as revoked_by from daybook.decisions as decision"
        " left join daybook.decisions as later on later.revokes = decision.decision_id order by 1"
    ).fetchall()


def path_of(decision_id: int) -> str:
    return f"{paths.DECISIONS}{decision_id:010}.json"


def record(site: Site, db: Connection, decision: Decision) -> None:
    db.execute(
        "insert into daybook.decisions values (%(decision_id)s, %(kind)s, %(source)s, %(table_name)s,"
        " %(subject)s, %(revokes)s, %(why)s, %(who)s, %(decided_at)s)",
        vars(decision),
    )
    with db.cursor().copy("copy daybook.decided from stdin") as copy:
        for check, item in decision.items:
            copy.write_row((decision.decision_id, check, item))
    db.execute("update daybook.builds set verdict = null where verdict = 'passed'")
    source = site.sources.get(decision.source)
    if source and decision.table_name in source.tables:
        apply_quarantines(db, source.tables[decision.table_name], decision.decision_id)


def apply_quarantines(db: Connection, table: Table, load_id: int) -> None:
    """Flag each version that a quarantine names, also one observed again since, and clear those taken back."""
    parts = {"raw": table.raw, "key": names(table.key), "key_types": definitions(table.key_types)}
    db.execute(sql_file("apply_quarantines", source=table.source, table=table.name, load_id=load_id, **parts))


def failing_keys(db: Connection, table: Table, check: str) -> list[str]:
    """Every key that fails one check, as a person would type it."""
    query = (
        "select keys from daybook.findings where (source, table_name, check_name) = (%s, %s, %s)"
        " and severity in ('block', 'hold')"
    )
    keys = scalar(db, query, [table.source, table.name, check])
    if not keys:
        raise Refused(f"No row of {table.name} is stopped by a check called {check!r}. See `daybook status`.")
    return [key_text(table, key) for key in keys]


def key_text(table: Table, key: str) -> str:
    """A key as a person types it: its parts with commas between, quoted as in CSV if there are several."""
    values = json.loads(key, parse_float=str)
    parts = [str(values[column]) for column in table.key]
    if len(parts) > 1:
        parts = ['"' + part.replace('"', '""') + '"' if {",", '"'} & set(part) else part for part in parts]
    return ",".join(parts)


def _parse_key(table: Table, text: str) -> dict[str, Any]:
    parts = next(csv.reader([text]), []) if len(table.key) > 1 else [text]
    if len(parts) != len(table.key):
        raise Refused(f"{text!r} is not a key of {table.name}. Write it as {','.join(table.key).upper()}.")
    return dict(zip(table.key, parts, strict=True))


def _look_up(db: Connection, table: Table, keys: list[str]) -> dict[str, str]:
    """For each key, as JSON, the content of its row as raw now holds it, or None."""
    query = sql(
        "select to_jsonb(k.*)::text, case when not v._deleted then {content}::text end"
        " from json_to_recordset({keys}) as k({key_types}) left join lateral {latest} v on true",
        content=raw.content("v"),
        keys=json.dumps([_parse_key(table, key) for key in keys]),
        key_types=definitions(table.key_types),
        latest=raw.latest(table, "k", ledger.last_load(db)),
    )
    try:
        return dict(db.execute(query).fetchall())
    except psycopg.DataError as error:
        raise Refused(f"That is not a key of {table.name}: {error.diag.message_primary}.") from None


def _current_rows(db: Connection, table: Table, keys: list[str]) -> dict[str, str]:
    rows = _look_up(db, table, keys)
    if missing := [key_text(table, key) for key, content in rows.items() if content is None]:
        raise Refused(
            f"The warehouse has no row {_sample(missing)} in {table.name}. Check the key, or run its day first."
        )
    return rows


def _sample(keys: list[str]) -> str:
    return " ".join(keys[:10]) + (f" and {len(keys) - 10:,} more" if len(keys) > 10 else "")

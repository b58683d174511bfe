"""What people decide about rows and holds. Each function that proposes a decision changes nothing."""

import json
from collections import defaultdict
from collections.abc import Callable

import psycopg

from daybook.core.errors import Refused
from daybook.core.keys import key_text, parse_key
from daybook.core.postgres import Connection, definitions, pairs, sql
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.ledger import archive, decisions, findings, holds, loads, locks
from daybook.ledger.decisions import Decision, Item, Kind, Proposal
from daybook.warehouse import raw

SHOWN_KEYS = 10


def decide(site: Site, propose: Callable[[Connection], Proposal], why: str, who: str) -> Decision:
    """Make a decision, for the next run to publish."""
    if not why.strip():
        raise Refused("Say why, with --why: whoever finds this decision later will need to know.")
    with locks.locked(site, "a decision") as db, db.transaction():
        if not loads.last_load(db):
            raise Refused("The warehouse is empty. Run a day first.")
        decision = decisions.make(db, propose(db), why, who)
        apply(site, db, decision)
        archive.create_decision(site.lake, db, decision)
    return decision


def apply(site: Site, db: Connection, decision: Decision) -> None:
    """Bring raw's quarantine flags in line with a decision that is in the ledger."""
    source = site.sources.get(decision.source)
    table = source.tables.get(decision.table_name) if source else None
    if table:
        raw.flag_quarantined(db, table, decisions.quarantines(db, table), decision.decision_id)
        raw.settle(db, table, decision.decision_id)


def accept(db: Connection, table: Table, keys: list[str]) -> Proposal:
    failed_checks = defaultdict(list)
    for finding in findings.shutting_the_gate(db, table):
        for key in finding.keys:
            failed_checks[key].append(finding.check_name)
    rows = _current_rows(db, table, keys)
    if passing := [key_text(table, key) for key in rows if key not in failed_checks]:
        raise Refused(
            f"{table.name} {_sample(passing)}: no check fails, so there is nothing to accept. See `daybook status`."
        )
    items: list[Item] = [(check, content) for key, content in rows.items() for check in failed_checks[key]]
    return _about_rows("accept", table, keys, items)


def quarantine(db: Connection, table: Table, keys: list[str]) -> Proposal:
    rows = _current_rows(db, table, keys)
    return _about_rows("quarantine", table, keys, [(None, content) for content in rows.values()])


def erase(db: Connection, table: Table, key: str) -> Proposal:
    """The row need not be in raw: an erasure also holds for what lands later."""
    [as_json] = _look_up(db, table, [key])
    return _about_rows("erase", table, [key], [(None, as_json)])


def approve(db: Connection, hold_id: int) -> Proposal:
    hold = next((each for each in holds.open_holds(db) if each.hold_id == hold_id), None)
    if not hold:
        raise Refused(f"There is no open hold {hold_id}. `daybook status` lists those that are.")
    return Proposal(
        kind="approve",
        source=hold.source,
        table_name=hold.table_name,
        subject=f"hold {hold_id}: {hold.message}",
        items=[(hold.check_name, item) for item in hold.items],
    )


def revoke(db: Connection, decision_id: int) -> Proposal:
    earlier = decisions.in_force(db, decision_id)
    if not earlier:
        raise Refused(f"There is no decision {decision_id} in force. `daybook decisions` lists them.")
    if earlier.kind == "erase":
        raise Refused("An erasure is for good, and cannot be taken back.")
    return Proposal(
        kind="revoke",
        source=earlier.source,
        table_name=earlier.table_name,
        subject=f"{earlier.kind} {decision_id}",
        revokes=decision_id,
    )


def failing_keys(db: Connection, table: Table, check: str) -> list[str]:
    """Every key that fails one check, as a person would type it."""
    failures = [each for each in findings.shutting_the_gate(db, table) if each.check_name == check]
    keys = [key_text(table, key) for finding in failures for key in finding.keys]
    if not keys:
        raise Refused(f"No row of {table.name} is stopped by a check called {check!r}. See `daybook status`.")
    return keys


def _about_rows(kind: Kind, table: Table, keys: list[str], items: list[Item]) -> Proposal:
    return Proposal(kind=kind, source=table.source, table_name=table.name, subject=_sample(keys), items=items)


def _look_up(db: Connection, table: Table, keys: list[str]) -> dict[str, str | None]:
    """For each key, as JSON, the content of its row as raw now holds it, or None."""
    query = sql(
        "select to_jsonb(k.*)::text, case when not v._deleted then {content}::text end"
        " from json_to_recordset({keys}) as k({key_types}) left join lateral {latest} v on true",
        content=raw.content("v"),
        keys=json.dumps([parse_key(table, key) for key in keys]),
        key_types=definitions(table.key_types),
        latest=raw.latest(table, "k", loads.last_load(db)),
    )
    try:
        return pairs(db, query)
    except psycopg.DataError as error:
        raise Refused(f"That is not a key of {table.name}: {error.diag.message_primary}.") from None


def _current_rows(db: Connection, table: Table, keys: list[str]) -> dict[str, str]:
    rows = _look_up(db, table, keys)
    if missing := [key_text(table, key) for key, content in rows.items() if content is None]:
        raise Refused(
            f"The warehouse has no row {_sample(missing)} in {table.name}. Check the key, or run its day first."
        )
    return {key: content for key, content in rows.items() if content}


def _sample(keys: list[str]) -> str:
    shown = " ".join(keys[:SHOWN_KEYS])
    if len(keys) > SHOWN_KEYS:
        return f"{shown} and {len(keys) - SHOWN_KEYS:,} more"
    return shown

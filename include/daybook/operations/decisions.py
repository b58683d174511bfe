"""What people decide about rows and holds. Each function that proposes a decision changes nothing."""

import json
from collections import defaultdict
from collections.abc import Callable

import psycopg

from daybook.core.errors import Refused
from daybook.core.keys import KeyOf, key_text, parse_key
from daybook.core.postgres import Connection, definitions, pairs, sql
from daybook.core.site import Site
from daybook.core.sources import MODELS, Table
from daybook.ledger import archive, decisions, findings, holds, loads, locks, stateful
from daybook.ledger.decisions import Decision, Item, Kind, Proposal
from daybook.ledger.findings import Finding
from daybook.ledger.model_rows import Naming
from daybook.operations import model_decisions
from daybook.warehouse import raw

SHOWN_KEYS = 10

# What a decision about rows is made on: a source's table, or a model.
Target = Table | Naming


def find_target(site: Site, db: Connection, name: str) -> Target:
    """A name that both have means the source's table. `models.NAME` means the model."""
    if any(name in (table.name, table.label) for table in site.tables):
        return site.find_table(name)
    return model_decisions.find_model(site, db, name.removeprefix(f"{MODELS}."))


def target_name(site: Site, finding: Finding) -> str:
    """The name by which `find_target` finds the table of a finding."""
    if finding.source != MODELS:
        return f"{finding.source}.{finding.table_name}"
    is_a_sources = any(table.label == finding.table_name for table in site.tables)
    return finding.table_name if is_a_sources else f"{MODELS}.{finding.table_name}"


def decide(site: Site, propose: Callable[[Connection], Proposal], why: str, who: str) -> Decision:
    """Make a decision, for the next run to publish."""
    require_reason(why)
    with locks.locked(site, "a decision") as db, db.transaction():
        if not loads.last_load(db):
            raise Refused("The warehouse is empty. Run a day first.")
        decision = decisions.make(db, propose(db), why, who)
        apply(site, db, decision, decision.decision_id)
        archive.create_decision(site.lake, db, decision)
    return decision


def require_reason(why: str) -> None:
    if not why.strip():
        raise Refused("Say why, with --why: whoever finds this decision later will need to know.")


def apply(site: Site, db: Connection, decision: Decision, load_id: int) -> None:
    """Bring raw's quarantine flags in line with a decision that is in the ledger, as a change of that load."""
    source = site.sources.get(decision.source)
    table = source.tables.get(decision.table_name) if source else None
    if table:
        raw.flag_quarantined(db, table, decisions.quarantines(db, table), load_id)
        raw.settle(db, table, load_id)
    elif decision.kind == "quarantine" and decision.source == MODELS:
        # A stateful model has to give up the rows that it has already taken in.
        stateful.suspect(db, [json.loads(item)["model"] for _, item in decision.items[:1]])


def accept(db: Connection, target: Target, keys: list[str]) -> Proposal:
    wanted = _as_found(db, target, keys)
    failing = defaultdict(list)
    source_table = (target.source, target.name) if isinstance(target, Table) else None
    for finding in _findings_on(db, target):
        for key, item in zip(finding.keys, finding.items, strict=True):
            if _text(target, key) in wanted:
                failing[_text(target, key)].append((finding.check_name, item))
                if finding.source != MODELS:
                    source_table = (finding.source, finding.table_name)
    if passing := [key for key in wanted if key not in failing]:
        raise Refused(
            f"{target.name} {_sample(passing)}: no check fails, so there is nothing to accept. See `daybook status`."
        )
    items: list[Item] = [item for found in failing.values() for item in found]
    # A source's suite looks for its own table's decisions. A model's checks find theirs anywhere.
    source, table_name = source_table or (MODELS, target.name)
    return Proposal(kind="accept", source=source, table_name=table_name, subject=_subject(target, keys), items=items)


def quarantine(db: Connection, target: Target, keys: list[str]) -> Proposal:
    if isinstance(target, Table):
        contents = list(_current_rows(db, target, keys).values())
    else:
        contents = model_decisions.rows_to_keep_out(db, target, keys, _findings_on(db, target))
    return _about_rows("quarantine", target, keys, [(None, content) for content in contents])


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
        subject=f"hold {hold_id}: `{hold.check_name}`",
        items=[(hold.check_name, item) for item in hold.items],
    )


def revoke(db: Connection, decision_id: int) -> Proposal:
    earlier = decisions.in_force(db, decision_id)
    if not earlier:
        raise Refused(f"There is no decision {decision_id} in force. `daybook decisions` lists them.")
    if earlier.kind == "erase":
        raise Refused("An erasure is for good, and cannot be taken back.")
    if earlier.kind == "rollback":
        raise Refused("A rollback ends when its hold is approved. `daybook status` shows that hold.")
    return Proposal(
        kind="revoke",
        source=earlier.source,
        table_name=earlier.table_name,
        subject=f"{earlier.kind} {decision_id}",
        revokes=decision_id,
    )


def failing_keys(db: Connection, target: Target, check: str) -> list[str]:
    """Every key that fails one check, as a person would type it."""
    failures = [each for each in _findings_on(db, target) if each.check_name == check]
    keys = [_text(target, key) for finding in failures for key in finding.keys]
    if not keys:
        raise Refused(f"No row of {target.name} is stopped by a check called {check!r}. See `daybook status`.")
    return list(dict.fromkeys(keys))


def _findings_on(db: Connection, target: Target) -> list[Finding]:
    """Those that shut a gate, and name rows by the target's key."""
    shutting = [finding for finding in findings.shutting_the_gate(db) if finding.keys]
    if isinstance(target, Table):
        return [each for each in shutting if target.raw_name in (each.rows_of, each.model)]
    return [each for each in shutting if each.model == target.model.name]


def _text(target: Target, key: str) -> str:
    """A finding may name its rows by other columns than the target's key, as for a model that has none."""
    columns = list(json.loads(key))
    return key_text(target if set(columns) == set(target.key) else KeyOf(target.name, columns), key)


def _as_found(db: Connection, target: Target, keys: list[str]) -> set[str]:
    """The keys as findings spell them."""
    if isinstance(target, Table) and not target.has_personal_key:
        return {key_text(target, key) for key in _current_rows(db, target, keys)}
    return set(keys)


def _about_rows(kind: Kind, target: Target, keys: list[str], items: list[Item]) -> Proposal:
    source = target.source if isinstance(target, Table) else MODELS
    return Proposal(kind=kind, source=source, table_name=target.name, subject=_subject(target, keys), items=items)


def _subject(target: Target, keys: list[str]) -> str:
    """Anyone who can log in sees it."""
    is_personal = isinstance(target, Table) and target.has_personal_key
    return f"({len(keys):,} with a personal key)" if is_personal else _sample(keys)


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

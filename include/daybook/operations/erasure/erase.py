"""One erasure, from its decision to the search that proves it.

The decision comes first, and every later step can be repeated, so a crash is mended by erasing again. Until the search
finds nothing, the ledger keeps the person's values, so that a second try knows what to look for.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

from daybook.core.errors import Refused
from daybook.core.postgres import Connection
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.lake import arrow, paths
from daybook.ledger import erasure, loads, locks
from daybook.ledger.decisions import Decision
from daybook.operations import decisions
from daybook.operations.erasure import derived, in_lake, search, traces
from daybook.operations.erasure.finding import find_person
from daybook.operations.erasure.matching import pattern
from daybook.operations.erasure.person import Person
from daybook.warehouse import raw
from daybook.warehouse.schemas import Place


@dataclass(frozen=True)
class Receipt:
    """What an erasure did. It holds no personal value."""

    decision_id: int
    source: str
    table_name: str
    why: str
    who: str
    decided_at: str
    key: dict[str, Any]
    columns: list[str]
    lake_objects: int
    raw_versions: int
    # Each place that may still hold one of the values, with what to do about it.
    unreached: list[str]


def erase(
    site: Site, table: Table, key_text: str, why: str, who: str, then: Callable[[Person], None] = lambda _: None
) -> Receipt:
    """`then` comes between the erasing and the search, and should build the models. The lake keeps the receipt."""
    _require_erasable(table)
    decision = decisions.decide(site, lambda db: decisions.erase(db, table, key_text), why, who)
    [(_, key)] = decision.items
    locks.wait_for_extracts(site)
    with locks.locked(site, "an erasure") as db:
        erased = find_person(site, db, table, key)
        lake_objects, unreached = in_lake.rewrite(
            site.lake, table, lambda rows: arrow.without_personal(rows, table, [key])
        )
        held, unreadable = derived.erase(site, db, erased)
        raw_versions = _erase_in_raw(site, db, table, key, erased)
        unreached += unreadable + in_lake.delete_old_versions(site.lake, table)
    then(erased)
    with locks.locked(site, "an erasure") as db:
        found = search.search(site, db, erased)
        if not found:
            erasure.forget_values(db, table, key)
        unreached += found + traces.remove(db, [*held, *_in_raw_and_ledger(table)], erased.own)
    receipt = Receipt(
        decision_id=decision.decision_id,
        source=table.source,
        table_name=table.name,
        why=why,
        who=who,
        decided_at=str(decision.decided_at),
        key=json.loads(key),
        columns=table.personal,
        lake_objects=lake_objects,
        raw_versions=raw_versions,
        unreached=unreached,
    )
    site.lake.write_json(paths.receipt_path(decision.decision_id), asdict(receipt))
    site.lake.sync()
    return receipt


@contextmanager
def catching_up(site: Site, db: Connection, made: list[Decision], notes: list[str]) -> Iterator[None]:
    """Around a restore. A warehouse from a backup has the values of later erasures, also where no restore writes."""
    tables = {(table.source, table.name): table for table in site.tables}
    later = [each for each in made if each.kind == "erase" and each.decision_id > loads.last_load(db) > 0]
    rows = [(table, each.items[0][1]) for each in later if (table := tables.get((each.source, each.table_name)))]
    people = [find_person(site, db, table, key) for table, key in rows]
    yield
    for (table, key), erased in zip(rows, people, strict=True):
        held, unreadable = derived.erase(site, db, erased)
        erasure.blank_messages(db, pattern(erased.own))
        erasure.forget_values(db, table, key)
        notes += unreadable + traces.remove(db, [*held, *_in_raw_and_ledger(table)], erased.own)


def _in_raw_and_ledger(table: Table) -> list[Place]:
    return [Place(table.raw_schema, table.name), Place(table.versions_schema, table.name), *erasure.TABLES]


def _require_erasable(table: Table) -> None:
    if not table.personal:
        problem = "None of its columns is marked personal"
    elif table.has_personal_key:
        problem = "Its key is personal, and cannot be blanked"
    else:
        return
    raise Refused(f"Nothing can be erased from {table.name}. {problem}; see include/sources/{table.source}.yml.")


def _erase_in_raw(site: Site, db: Connection, table: Table, key: str, erased: Person) -> int:
    """And in the ledger. Returns the number of versions."""
    with db.transaction():
        # A build since the decision may have passed these rows by, so they are touched by a load of their own.
        versions = raw.blank_personal(db, table, key, loads.next_load(db))
        erasure.blank_items(site.lake, db, table, key, raw.erasable_columns(db, table))
        erasure.blank_messages(db, pattern(erased.own))
    return versions

"""Removes one person's personal columns from the lake and from raw, for good. The next publication carries it on.

The decision comes first, and every later step can be repeated, so a crash is mended by erasing again.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from daybook.core.errors import NotYet, Refused
from daybook.core.postgres import Connection, sql
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.core.sources import Table
from daybook.core.threads import map_ahead
from daybook.lake import arrow, objects, paths
from daybook.ledger import erasure, loads, locks
from daybook.operations import decisions
from daybook.operations.erasure import derived, person
from daybook.warehouse import raw

OBJECTS_AT_ONCE = 3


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
    # The places that still hold one of the values.
    unreached: list[str]


def erase(site: Site, table: Table, key_text: str, why: str, who: str) -> Receipt:
    """The receipt is also kept in the lake."""
    _require_erasable(table)
    decision = decisions.decide(site, lambda db: decisions.erase(db, table, key_text), why, who)
    [(_, key)] = decision.items
    locks.wait_for_extracts(site)
    with locks.locked(site, "an erasure") as db:
        lake_objects = _erase_in_lake(site.lake, table, key)
        raw_versions, unreached = _erase_in_warehouse(site, db, table, key)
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
    return receipt


def _require_erasable(table: Table) -> None:
    if not table.personal:
        problem = "None of its columns is marked personal"
    elif table.has_personal_key:
        problem = "Its key is personal, and cannot be blanked"
    else:
        return
    raise Refused(f"Nothing can be erased from {table.name}. {problem}; see include/sources/{table.source}.yml.")


def _erase_in_lake(lake: Store, table: Table, key: str) -> int:
    """Returns the number of objects that were rewritten."""
    found = [path for prefix in paths.of_table(table) for path in lake.etags(prefix)]
    rewritten = sum(map_ahead(lambda path: _erase_in_object(lake, table, path, key), found, OBJECTS_AT_ONCE))
    # Nothing reads these, and they may hold anything.
    for prefix in (paths.STAGED, paths.DAMAGED):
        lake.delete_versions(f"{prefix}{table.source}/{table.name}/", keep_latest=False)
    for prefix in paths.of_table(table):
        lake.delete_versions(prefix, keep_latest=True)
    return rewritten


def _erase_in_object(lake: Store, table: Table, path: str, key: str) -> bool:
    for _ in range(objects.MERGE_ATTEMPTS):
        with objects.LakeObject(lake, path) as old:
            columns = table.key + [column for column in old.types if table.is_erasable(column)]
            if all(arrow.without_personal(batch, table, [key]).equals(batch) for batch in old.read(columns)):
                return False

            def blanked() -> Iterator[pa.RecordBatch]:
                return (arrow.without_personal(batch, table, [key]) for batch in old.read())

            if objects.write(lake, path, old.batches, [replace(old.rows, read=blanked)], old.etag):
                return True
    raise NotYet(f"Other runs kept writing {lake.url}/{path}. Erase again.")


def _erase_in_warehouse(site: Site, db: Connection, table: Table, key: str) -> tuple[int, list[str]]:
    """Returns the number of versions in raw, and the tables that could not be reached."""
    lake = site.lake
    erased = person.find(site, db, table, key)
    with db.transaction():
        changed = derived.erase_in_tables(site, db, erased)
    derived.erase_in_past(lake, db, erased)
    lake.delete_versions(paths.COPIES, keep_latest=True)
    with db.transaction():
        # A build since the decision may have passed these rows by, so they are touched by a load of their own.
        versions = raw.blank_personal(db, table, key, loads.next_load(db))
        erasure.blank_personal(lake, db, table, key)
    db.execute(sql("vacuum analyze {raw}, {versions}", raw=table.raw, versions=table.versions))
    erasure.vacuum(db)
    for each in changed:
        db.execute(sql("vacuum analyze {table}", table=each.relation))
    return versions, [each.name for each in changed if derived.holds(db, each, erased)]

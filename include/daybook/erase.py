"""Removes one person's personal columns from the lake and from raw, for good. The next publication carries it on.

The decision comes first, and every later step can be repeated, so a crash is mended by erasing again.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa
from psycopg.sql import Identifier

from daybook import decisions, ledger
from daybook.errors import NotYet, Refused
from daybook.lake import arrow, objects, paths
from daybook.lake.store import Store
from daybook.postgres import Connection, definitions, joined, names, scalar, sql, sql_file
from daybook.site import Site
from daybook.sources import Table
from daybook.threads import map_ahead


def erase(site: Site, table: Table, key_text: str, why: str, who: str) -> dict[str, Any]:
    """Returns the receipt, which is also kept in the lake."""
    if not table.personal or set(table.personal) & set(table.key):
        problem = (
            "Its key is personal, and cannot be blanked" if table.personal else "None of its columns is marked personal"
        )
        raise Refused(f"Nothing can be erased from {table.name}. {problem}; see include/sources/{table.source}.yml.")
    decision = decisions.decide(site, lambda db: decisions.erase(db, table, key_text), why, who)
    key, lake = decision.items[0][1], site.lake
    with site.warehouse() as waiting:
        ledger.wait_for_extracts(waiting)
    with ledger.locked(site, "an erasure") as db:
        found = lake.etags(paths.days_prefix(table)) | lake.etags(paths.repairs_prefix(table))
        rewritten = sum(map_ahead(lambda path: _erase_in_object(lake, table, path, key), found, 3))
        # Nothing reads these, and they may hold anything.
        for prefix in (paths.STAGED, paths.DAMAGED):
            lake.delete_versions(f"{prefix}{table.source}/{table.name}/", keep_latest=False)
        for prefix in (paths.days_prefix(table), paths.repairs_prefix(table)):
            lake.delete_versions(prefix, keep_latest=True)
        versions = _erase_in_warehouse(lake, db, table, key)
    receipt = {
        **{
            name: getattr(decision, name)
            for name in ("decision_id", "source", "table_name", "why", "who", "decided_at")
        },
        "key": json.loads(key),
        "columns": table.personal,
        "lake_objects": rewritten,
        "raw_versions": versions,
    }
    lake.write_json(paths.receipt_path(decision.decision_id), receipt)
    return receipt


def _erase_in_object(lake: Store, table: Table, path: str, key: str) -> bool:
    for _ in range(objects.MERGE_ATTEMPTS):
        with objects.LakeObject(lake, path) as old:
            columns = table.key + [column for column in table.personal if column in old.types]
            if all(arrow.without_personal(batch, table, [key]).equals(batch) for batch in old.read(columns)):
                return False

            def blanked() -> Iterator[pa.RecordBatch]:
                return (arrow.without_personal(batch, table, [key]) for batch in old.read())

            if objects.write(lake, path, old.batches, [replace(old.rows, read=blanked)], old.etag):
                return True
    raise NotYet(f"Other runs kept writing {lake.url}/{path}. Erase again.")


def _erase_in_warehouse(lake: Store, db: Connection, table: Table, key: str) -> int:
    blanks = json.dumps(dict.fromkeys(table.personal))
    with db.transaction():
        # A build since the decision may have passed these rows by, so they are touched by a load of their own.
        versions = db.execute(
            sql(
                "update {raw} v set {blanks}, _decided_in = {load} from json_to_record({key}) as k({types})"
                " where ({mine}) = ({given})",
                raw=table.raw,
                blanks=joined(sql("{name} = null", name=Identifier(name)) for name in table.personal),
                load=ledger.next_load(db),
                key=key,
                types=definitions(table.key_types),
                mine=names(table.key, "v"),
                given=names(table.key, "k"),
            )
        ).rowcount
        parts = {"source": table.source, "table": table.name, "key": key, "blanks": blanks}
        for name in ("findings", "holds"):
            db.execute(sql_file("erase_in_items", ledger_table=Identifier("daybook", name), **parts))
        for row in set(db.execute(sql_file("erase_in_decisions", **parts))):
            path = decisions.path_of(row.decision_id)
            items = scalar(
                db,
                "select json_agg(array[check_name, item::text]) from daybook.decided where decision_id = %s",
                [row.decision_id],
            )
            lake.write_json(path, json.loads(lake.read(path)) | {"items": items})
        lake.delete_versions(paths.DECISIONS, keep_latest=True)
    # Dead row versions and the planner's samples hold values too.
    db.execute(sql("vacuum analyze {raw}, daybook.decided, daybook.findings, daybook.holds", raw=table.raw))
    return versions

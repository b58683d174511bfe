"""Rewrites a source table's lake objects without some of their values."""

from collections.abc import Callable, Collection
from dataclasses import replace

import pyarrow as pa
from botocore.exceptions import ClientError

from daybook.core.errors import NotYet
from daybook.core.s3 import TO_DELETE_OLD_VERSIONS, Store
from daybook.core.sources import Table
from daybook.core.threads import map_ahead
from daybook.lake import objects, paths

OBJECTS_AT_ONCE = 3

Blanking = Callable[[pa.RecordBatch], pa.RecordBatch]


def rewrite(lake: Store, table: Table, blank: Blanking, unsummed: Collection[str] = ()) -> tuple[int, list[str]]:
    """Returns the number of objects that changed, and a sentence for each that could not be read."""
    unreadable = []

    def rewrite_one(path: str) -> bool:
        try:
            return _rewrite(lake, table, path, blank, unsummed)
        except objects.Damaged:
            unreadable.append(f"{lake.url}/{path} is damaged. Have it mended first:  daybook reconcile")
            return False

    found = [path for prefix in paths.of_table(table) for path in lake.etags(prefix)]
    rewritten = sum(map_ahead(rewrite_one, found, OBJECTS_AT_ONCE))
    for prefix in _scraps(table):
        lake.delete_all(prefix)
    return rewritten, unreadable


def _scraps(table: Table) -> list[str]:
    """Nothing reads these, and they may hold anything."""
    return [f"{prefix}{table.source}/{table.name}/" for prefix in (paths.STAGED, paths.DAMAGED)]


def _rewrite(lake: Store, table: Table, path: str, blank: Blanking, unsummed: Collection[str]) -> bool:
    for _ in range(objects.MERGE_ATTEMPTS):
        with objects.LakeObject(lake, path) as old:
            columns = table.key + [column for column in old.types if table.is_erasable(column)]
            if all(blank(rows).equals(rows) for rows in old.read(columns)):
                return False
            for batch in old.batches:
                batch.source_sums = {name: total for name, total in batch.source_sums.items() if name not in unsummed}
            rows = replace(old.rows, read=lambda old=old: map(blank, old.read()))  # type: ignore[misc]
            if objects.write(lake, path, old.batches, [rows], old.etag):
                return True
    raise NotYet(f"Other runs kept writing {lake.url}/{path}. Try again.")


def delete_old_versions(lake: Store, table: Table) -> list[str]:
    """Returns a sentence if S3 does not allow it."""
    prefixes = [*paths.of_table(table), *_scraps(table), paths.COPIES, paths.DECISIONS]
    try:
        for prefix in prefixes:
            lake.delete_old_versions(prefix)
    except ClientError as error:
        return [
            f"S3 refused {error.operation_name} ({error.response['Error']['Code']}). Any old versions and unfinished"
            f" uploads in {lake.bucket} remain, under {', '.join(prefixes)}. Allow {TO_DELETE_OLD_VERSIONS}."
        ]
    return []

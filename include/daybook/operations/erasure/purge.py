"""Takes the columns that a source's file lists as `left_out` out of all that was stored before they were."""

from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from psycopg.sql import Composable, Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import sql
from daybook.core.site import Site
from daybook.core.sources import Source, Table
from daybook.ledger import builds, erasure, locks
from daybook.operations.erasure import derived, in_lake, traces
from daybook.operations.onboarding.naming import unique_name
from daybook.warehouse import access
from daybook.warehouse.definitions import Definition


@dataclass(frozen=True)
class Columns:
    """The columns of these names, in the tables of these names."""

    tables: set[str]
    names: set[str]
    salt: str = ""

    def tests(self, table: Definition) -> dict[str, Composable]:
        # A change log and a kept copy have their model's schema in their name.
        if table.table.rpartition(".")[2] not in self.tables:
            return {}
        return {name: sql("{name} is not null", name=Identifier(name)) for name in self.names & set(table.columns)}


def purge(site: Site, source: Source) -> tuple[str, list[str]]:
    """Returns a summary, and each place that was not reached."""
    tables = [table for table in source.tables.values() if table.left_out]
    if not tables:
        raise Refused(f"{source.file} has no column under `left_out`, so there is nothing to purge.")
    rewritten = 0
    unreached = []
    locks.wait_for_extracts(site)
    with locks.locked(site, "a purge") as db:
        for table in tables:
            count, unreadable = in_lake.rewrite(site.lake, table, partial(_blanked, table), table.left_out)
            rewritten += count
            access.prepare_raw(db, table)
            erasure.blank_items(site.lake, db, table, "{}", table.left_out)
            # A generated staging model spells a column's name plainly.
            spellings = {*table.left_out, *(unique_name(name, [], 62) for name in table.left_out)}
            held, unreadable_files = derived.erase(site, db, Columns(builds.tables_made_from(db, table), spellings))
            unreached += unreadable + unreadable_files + in_lake.delete_old_versions(site.lake, table)
            unreached += traces.remove(db, [*held, *erasure.TABLES], [])
    site.lake.sync()
    columns = ", ".join(f"{table.name}.{column}" for table in tables for column in table.left_out)
    return f"Purged {columns}, and rewrote {rewritten:,} lake objects for it.", unreached


def _blanked(table: Table, rows: pa.RecordBatch) -> pa.RecordBatch:
    for place, field in enumerate(rows.schema):
        if field.name in table.left_out:
            rows = rows.set_column(place, field, pa.nulls(len(rows), field.type))
    return rows

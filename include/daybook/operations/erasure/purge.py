"""Takes the columns that a source's file lists as `left_out` out of all that was stored before they were."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from psycopg.sql import Composable, Identifier

from daybook.core.errors import Refused
from daybook.core.postgres import Connection, cast, column_types, sql
from daybook.core.s3 import Store
from daybook.core.site import Site
from daybook.core.sources import Source, Table
from daybook.lake import objects, paths
from daybook.ledger import builds, erasure, locks
from daybook.operations.erasure import derived, in_lake, traces
from daybook.operations.erasure.finding import TELLING_LENGTH
from daybook.operations.erasure.matching import is_text
from daybook.operations.onboarding.naming import plain_names
from daybook.warehouse import access
from daybook.warehouse.definitions import Definition

# Each value of those columns, and whether it could only have come from them.
VALUES = Identifier("pg_temp", "purged")


@dataclass(frozen=True)
class Columns:
    """In the tables of these names: the columns of these names, and their values in any other text."""

    tables: set[str]
    names: set[str]
    # The names that another raw table has too, so that only the values can tell.
    doubtful: set[str]
    salt: str = ""

    def tests(self, table: Definition) -> dict[str, Composable]:
        # A change log and a kept copy have their model's schema in their name.
        if table.table.rpartition(".")[2] not in self.tables:
            return {}
        tests: dict[str, Composable] = {}
        for name, type_ in table.types_by_column.items():
            is_among = sql("concat({name}) in (select value from {values}", name=Identifier(name), values=VALUES)
            if name in self.names - self.doubtful:
                tests[name] = sql("{name} is not null", name=Identifier(name))
            elif name in self.names:
                tests[name] = is_among + sql(")")
            elif is_text(type_):
                tests[name] = is_among + sql(" where is_telling)")
        return tests

    def remainder(self, table: Definition, column: str, type_: str) -> Composable:
        return cast(None, type_)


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
            access.prepare_raw(db, table)
            held, unreadable_files = derived.erase(site, db, _columns(site, db, table))
            # Last, because a second try reads the values from there.
            count, unreadable = in_lake.rewrite(site.lake, table, partial(_blanked, table), table.left_out)
            rewritten += count
            erasure.blank_items(site.lake, db, table, "{}", table.left_out)
            unreached += unreadable + unreadable_files + in_lake.delete_old_versions(site.lake, table)
            unreached += traces.remove(db, [*held, *erasure.TABLES], [])
    site.lake.sync()
    columns = ", ".join(f"{table.name}.{column}" for table in tables for column in table.left_out)
    return f"Purged {columns}, and rewrote {rewritten:,} lake objects for it.", unreached


def _columns(site: Site, db: Connection, table: Table) -> Columns:
    _load_values(site.lake, db, table)
    others = "update {values} set is_telling = false where value in (select concat({name}) from {versions})"
    for each in site.tables:
        for name in column_types(db, each.raw).keys() & each.columns.keys():
            if is_text(each.columns[name]):
                db.execute(sql(others, values=VALUES, name=Identifier(name), versions=each.versions))
    # A generated staging model spells a column's name plainly.
    names = {*table.left_out, *plain_names(table.left_out, 62, keeps_scripts=True).values()}
    listed = {name for each in site.tables for name in each.columns}
    return Columns(builds.tables_made_from(db, table), names, doubtful=names & listed)


def _load_values(lake: Store, db: Connection, table: Table) -> None:
    db.execute(sql("drop table if exists {it}; create table {it} (value text, is_telling boolean)", it=VALUES))
    with db.cursor().copy(sql("copy {it} from stdin", it=VALUES)) as copy:
        for path in (path for prefix in paths.of_table(table) for path in lake.etags(prefix)):
            with suppress(objects.Damaged), objects.LakeObject(lake, path) as found:
                for rows in found.read([name for name in table.left_out if name in found.types]):
                    texts = (text for column in rows.columns for text in pc.unique(column).cast("string").to_pylist())
                    for text in filter(None, texts):
                        copy.write_row((text, len(text) >= TELLING_LENGTH))
    db.execute(sql("analyze {it}", it=VALUES))


def _blanked(table: Table, rows: pa.RecordBatch) -> pa.RecordBatch:
    for place, field in enumerate(rows.schema):
        if field.name in table.left_out:
            rows = rows.set_column(place, field, pa.nulls(len(rows), field.type))
    return rows

"""Takes things out of the ledger and its copy in the lake: one person's values, or all that a source left."""

import json
from dataclasses import replace

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, scalar, scalars, sql_file
from daybook.core.s3 import Store
from daybook.core.sources import Table
from daybook.lake import paths
from daybook.ledger import archive, copies
from daybook.ledger.publications import with_schema
from daybook.warehouse import raw


def blank_personal(lake: Store, db: Connection, table: Table, key: str) -> None:
    """Findings, holds and decisions name a row by its whole content."""
    blanks = json.dumps(dict.fromkeys(raw.erasable_columns(db, table)))
    parts = {"source": table.source, "table": table.name, "key": key, "blanks": blanks}
    for name in ("findings", "holds"):
        db.execute(sql_file(__file__, "erase_in_items.sql", ledger_table=Identifier("daybook", name), **parts))
    items_query = "select json_agg(array[check_name, item::text]) from daybook.decided where decision_id = %s"
    for decision_id in set(scalars(db, sql_file(__file__, "erase_in_decisions.sql", **parts))):
        archive.rewrite_items(lake, decision_id, scalar(db, items_query, [decision_id]))
    lake.delete_versions(paths.DECISIONS, keep_latest=True)


def vacuum(db: Connection) -> None:
    """Dead row versions and the planner's samples hold values too."""
    db.execute("vacuum analyze daybook.decided, daybook.findings, daybook.holds")


def forget_source(lake: Store, db: Connection, source: str, tables: list[str]) -> None:
    """Forget a source's batches and decisions, and that these tables were built. Publications keep their numbers."""
    gone = [decision.decision_id for decision in archive.read_decisions(lake) if decision.source == source]
    folders = [copies.PUBLISHED + with_schema(table) for table in tables]
    for record in archive.read_publications(lake):
        others = [name for name in record.publication.tables if name not in tables]
        kept = replace(
            record,
            publication=replace(record.publication, tables=others, days=record.publication.days if others else []),
            batches=[(path, at) for path, at in record.batches if not path.startswith(paths.of_source(source))],
            decisions=[each for each in record.decisions if each not in gone],
            copies=record.copies and {folder: at for folder, at in record.copies.items() if folder not in folders},
        )
        if kept != record:
            archive.write_publication(lake, kept)
    for folder in folders:
        lake.delete_all(f"{paths.COPIES}{folder}/")
        copies.forget(db, folder)
    for decision_id in gone:
        lake.delete(paths.receipt_path(decision_id))
        lake.delete(paths.decision_path(decision_id))
    db.execute(sql_file(__file__, "forget_source.sql", source=source, tables=tables))


def forget_dags(db: Connection, dags: list[str]) -> None:
    """Forget these DAGs' runs, their places among the publications, and their incidents."""
    db.execute(sql_file(__file__, "forget_dags.sql", dags=dags))

"""Takes things out of the ledger and its copy in the lake: one person's values, or all that a source left."""

import json
from dataclasses import replace

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, scalars, sql, sql_file
from daybook.core.s3 import Store
from daybook.core.sources import Table
from daybook.lake import paths
from daybook.ledger import archive, copies, decisions
from daybook.ledger.publications import with_schema
from daybook.warehouse.schemas import Place

# The columns in which a message may have quoted a value.
MESSAGES = {"attempts": ["summary"], "builds": ["error"], "findings": ["message", "sample"], "holds": ["message"]}
MESSAGES |= {"incidents": ["body"], "outbox": ["body"]}
# The ledger's tables that can hold a personal value.
TABLES = [Place("daybook", table) for table in (*MESSAGES, "decided", "erasing")]


def remember_values(db: Connection, table: Table, key: str, values: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Each is a column and its value. Returns them, with those that an unfinished erasure of that row has left."""
    row = [table.source, table.name, key]
    db.cursor().executemany(
        "insert into daybook.erasing values (%s, %s, %s, %s, %s)", [[*row, *each] for each in values]
    )
    query = "select distinct column_name, value from daybook.erasing where (source, table_name, key) = (%s, %s, %s)"
    return [(column, value) for column, value in db.execute(query, row)]


def forget_values(db: Connection, table: Table, key: str) -> None:
    query = "delete from daybook.erasing where (source, table_name, key) = (%s, %s, %s)"
    db.execute(query, [table.source, table.name, key])


def blank_items(lake: Store, db: Connection, table: Table, key: str, columns: list[str]) -> None:
    """Findings, holds and decisions name a row by its whole content. The key {} stands for every row."""
    parts = {"source": table.source, "table": table.name, "key": key, "blanks": json.dumps(dict.fromkeys(columns))}
    for name in ("findings", "holds"):
        db.execute(sql_file(__file__, "erase_in_items.sql", ledger_table=Identifier("daybook", name), **parts))
    for decision_id in set(scalars(db, sql_file(__file__, "erase_in_decisions.sql", **parts))):
        archive.write_decision(lake, decisions.with_items(db, decision_id))


def blank_messages(db: Connection, pattern: str) -> None:
    """The pattern's first group is what stands before a value."""
    statement = (
        r"update {table} set {text} = regexp_replace({text}, {pattern}, '\1[erased]', 'gi') where {text} ~* {pattern}"
    )
    for table, columns in MESSAGES.items():
        for column in columns:
            db.execute(sql(statement, table=Identifier("daybook", table), text=Identifier(column), pattern=pattern))


def forget_source(lake: Store, db: Connection, source: str, tables: list[str]) -> None:
    """Forget a source's batches and decisions, and that these tables were built. Publications keep their numbers."""
    gone = [decision.decision_id for decision in archive.read_decisions(lake, []) if decision.source == source]
    folders = [copies.PUBLISHED + with_schema(table) for table in tables]
    for record in archive.read_publications(lake, []):
        others = [name for name in record.publication.tables if name not in tables]
        behind = {name: mark for name, mark in record.publication.behind.items() if name != source}
        publication = replace(record.publication, tables=others, behind=behind)
        # A summary names tables.
        if others != record.publication.tables:
            publication = replace(publication, summary="")
        if not others:
            publication = replace(publication, days=[], summary="")
        kept = replace(
            record,
            publication=publication,
            batches=[(path, at) for path, at in record.batches if not path.startswith(paths.of_source(source))],
            decisions=[each for each in record.decisions if each not in gone],
            copies=record.copies and {folder: at for folder, at in record.copies.items() if folder not in folders},
            whole_copies={folder: at for folder, at in record.whole_copies.items() if folder not in folders},
            kept_back=[each for each in record.kept_back if each.model.partition(".")[2] not in tables],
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

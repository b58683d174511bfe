"""Keeps each stateful table in the lake as it was published, and gives it back."""

from collections.abc import Iterator

from psycopg.sql import Composable, Identifier

from daybook.core.postgres import Connection, column_types, definitions, sql
from daybook.core.s3 import Store
from daybook.lake import paths, state
from daybook.ledger import builds, stateful
from daybook.ledger.stateful import Stateful
from daybook.warehouse import differences, indexes, kept

ROWS_AT_ONCE = 20_000


def keep(lake: Store, db: Connection, publication_id: int) -> list[str]:
    """In the transaction of that publication. Returns the names of the tables that have changed."""
    states = builds.model_states(db)
    built = [table for table in stateful.known(db) if states.get(table.name, "published") != "published"]
    return [table.name for table in built if _keep(lake, db, table, paths.state_path(table.name, publication_id))]


def _keep(lake: Store, db: Connection, table: Stateful, path: str) -> bool:
    copy = kept.relation(table.name)
    has_same_shape = list(column_types(db, copy).items()) == list(column_types(db, table.relation).items())
    if not (table.is_in_lake and has_same_shape and indexes.of(db, copy) == indexes.of(db, table.relation)):
        kept.copy(db, table.name, table.relation)
        _write_whole(lake, db, table, path)
        stateful.mark_in_lake(db, table)
        return True
    if not differences.find(db, copy, table.relation):
        return False
    differences.remove(db, copy)
    differences.add(db, copy)
    rows = sql("select * from {difference}", difference=differences.DIFFERENCE)
    state.write(lake, path, _header(db, table, is_whole=False), _chunks(db, rows))
    return True


def compact(lake: Store, db: Connection, table: Stateful, latest_path: str) -> None:
    """Replace the table's history in the lake with its kept copy, in the file at which a restore starts."""
    _write_whole(lake, db, table, latest_path)
    prefix = paths.state_prefix(table.name)
    for path in lake.etags(prefix).keys() - {latest_path}:
        lake.delete(path)
    lake.delete_versions(prefix, keep_latest=True)


def put_back(lake: Store, db: Connection, newest_first: list[str]) -> None:
    """Make one table what these files of it say. Those before the latest whole copy are not needed."""
    differences.start(db)
    headers = []
    for path in newest_first:
        with db.cursor().copy(sql("copy {difference} from stdin", difference=differences.DIFFERENCE)) as copy:
            for header, rows in state.read(lake, path):
                headers.append(header)
                for row in rows:
                    copy.write_row(row)
        if headers[-1].is_whole:
            break
    latest = headers[0]
    table = Stateful(latest.schema, latest.table_name, latest.sources, latest.logic, is_in_lake=True)
    _create(db, kept.relation(table.name), latest)
    kept.put_back(db, table.name, table.schema, table.table_name)
    stateful.add(db, table)


def _create(db: Connection, copy: Identifier, header: state.Header) -> None:
    statement = "drop table if exists {copy}; create table {copy} ({columns})"
    db.execute(sql(statement, copy=copy, columns=definitions(header.columns)))
    differences.add(db, copy)
    for definition, is_unique in header.indexes.items():
        indexes.create(db, copy, definition, is_unique)


def _write_whole(lake: Store, db: Connection, table: Stateful, path: str) -> None:
    rows = sql("select row(kept.*)::text, 1 from {copy} as kept", copy=kept.relation(table.name))
    state.write(lake, path, _header(db, table, is_whole=True), _chunks(db, rows))


def _header(db: Connection, table: Stateful, is_whole: bool) -> state.Header:
    copy = kept.relation(table.name)
    columns = column_types(db, copy)
    return state.Header(
        is_whole, table.schema, table.table_name, table.sources, table.logic, columns, indexes.of(db, copy)
    )


def _chunks(db: Connection, query: Composable) -> Iterator[state.Rows]:
    with db.transaction(), db.cursor("state") as cursor:
        cursor.execute(sql("{query}", query=query))
        while rows := cursor.fetchmany(ROWS_AT_ONCE):
            yield rows

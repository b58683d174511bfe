"""What Daybook relies on in a source table, and checks where the catalog does not promise it."""

import psycopg
from psycopg.sql import Composable, Identifier

from daybook.core.errors import Blocked
from daybook.core.postgres import Connection, names, scalar, scalars, sql, sql_file
from daybook.core.sources import DatabaseTable
from daybook.extract.database.catalog import unsound_key

SHOWN_KEYS = 10


def require_every_row(db: Connection, table: DatabaseTable) -> None:
    """A row that row security hides would count as deleted."""
    origin = Identifier(*table.origin)
    is_view, hides_rows = db.execute(sql_file(__file__, "row_security.sql", table=origin.as_string())).fetchall()[0]
    if hides_rows or (is_view and _reads_under_a_policy(db, origin)):
        raise Blocked(
            f"Row security may hide rows of {'.'.join(table.origin)} from {db.info.user}, which would count as deleted."
            " Nothing was read. Give the role `bypassrls`, or a policy `for select using (true)`."
        )


def _reads_under_a_policy(db: Connection, view: Identifier) -> bool:
    """With row security off, Postgres refuses a query to which a policy would apply."""
    try:
        with db.transaction(force_rollback=True):
            db.execute(sql("set local row_security = off; explain select from {view}", view=view))
    except psycopg.errors.InsufficientPrivilege as error:
        return error.diag.source_function == "check_enable_rls"
    return False


def has_sound_key(db: Connection, table: DatabaseTable) -> bool:
    """Whether constraints make the key unique and never null."""
    query = sql_file(__file__, "key_is_sound.sql", table=Identifier(*table.origin).as_string(), key=table.key)
    return bool(scalar(db, query))


def require_sound_key(db: Connection, table: DatabaseTable, rows: Composable, wanted: Composable) -> None:
    """Of the `wanted` rows, against all. Two rows with one key would be taken for two versions of one row."""
    parts = {"key": names(table.key), "rows": rows, "wanted": wanted, "shown": SHOWN_KEYS}
    if scalar(db, sql("select true from {rows} t where {wanted} and not row({key}) is not null limit 1", **parts)):
        raise unsound_key(table, None)
    if repeated := scalars(db, sql_file(__file__, "repeated_keys.sql", **parts)):
        raise unsound_key(table, repeated)

"""What the roles `analyst` and `reader` may do. A warehouse need not have either."""

from psycopg.sql import Identifier

from daybook.core.postgres import Connection, column_types, has_role, names, sql, sql_file
from daybook.core.sources import Table
from daybook.warehouse import raw, schemas


def grant_warehouse(administrator: Connection) -> None:
    administrator.execute(sql_file(__file__, "grant_warehouse.sql"))


def grant_analytics(db: Connection) -> None:
    if has_role(db, "analyst"):
        # These copies do not have their models' grants.
        db.execute(sql("revoke all on schema {kept} from analyst", kept=Identifier(schemas.KEPT)))
    if has_role(db, "reader"):
        db.execute("grant usage on schema analytics to reader")
        db.execute("alter default privileges in schema analytics grant select on tables to reader")


def grant_raw(db: Connection, table: Table) -> None:
    """Let the analyst read the listed columns that are not personal."""
    if not has_role(db, "analyst"):
        return
    visible = [column for column in (*table.columns, *raw.BOOKKEEPING) if column not in table.personal]
    hidden = column_types(db, table.raw).keys() - visible
    privilege = sql("select ({columns})", columns=names(visible)) if hidden else sql("select")
    grant = "revoke all on {raw}, {versions} from analyst; grant {privilege} on {raw}, {versions} to analyst"
    db.execute(sql(grant, raw=table.raw, versions=table.versions, privilege=privilege))


def prepare_raw(db: Connection, table: Table) -> dict[str, str]:
    """Make the raw table hold what its source's file lists, with its grants. Returns its columns' types."""
    with db.transaction():
        types = raw.ensure(db, table, table.columns)
        grant_raw(db, table)
    return types

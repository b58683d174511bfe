"""What Postgres keeps of a value that no row has any more: dead rows in its files, and the planner's samples."""

from psycopg import errors

from daybook.core.postgres import Connection, sql, sql_file
from daybook.operations.erasure.matching import pattern
from daybook.warehouse import schemas
from daybook.warehouse.schemas import Place

# Readers queue behind a table's rewrite for as long as it waits.
LOCK_TIMEOUT = "5s"


def remove(db: Connection, held: list[Place], values: list[str]) -> list[str]:
    """Rewrite these tables, and those whose samples show a value. Returns a sentence for each that is left."""
    left = []
    db.execute(sql("set lock_timeout = {timeout}", timeout=LOCK_TIMEOUT))
    for table in {each.name: each for each in [*held, *_sampled(db, values)]}.values():
        try:
            if schemas.exists(db, table.relation):
                db.execute(sql("vacuum full analyze {table}", table=table.relation))
        except errors.LockNotAvailable:
            left.append(f"The files of {table.name} keep its old rows, because a long query is reading it.")
    for table in _sampled(db, values):
        if not _clear_samples(db, table):
            left.append(f"pg_stats has one of the values for {table.name}.")
    db.execute("reset lock_timeout")
    # This needs the owner of the database. For any other role, Postgres passes it over.
    db.execute("vacuum full pg_statistic")
    return left


def _sampled(db: Connection, values: list[str]) -> list[Place]:
    query = sql_file(__file__, "sampled.sql", pattern=pattern(values))
    return [Place(*row) for row in db.execute(query)]


def _clear_samples(db: Connection, table: Place) -> bool:
    """`analyze` leaves those of an empty table as they were. Only Postgres 18 can clear them."""
    query = """
        select pg_clear_attribute_stats(schemaname::text, tablename::text, attname::text, inherited) from pg_stats
        where (schemaname, tablename) = (%s, %s)
    """
    if schemas.has_own_rows(db, table.relation):
        return False
    try:
        db.execute(query, [table.schema, table.table])
    except errors.UndefinedFunction:
        return False
    return True

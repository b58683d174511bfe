"""SQL on Airflow's own tables, which it does not promise to keep. Its API cannot rename or delete an Asset."""

from psycopg.sql import Identifier

from daybook.core.postgres import connect, scalar, sql, sql_file
from daybook.core.site import Site
from daybook.ledger.publications import with_schema


def give_assets_their_names_as_uris(site: Site) -> None:
    """Airflow keeps one Asset of a name active for ever, and ignores another of that name with a different URI."""
    with connect(site.url_of("airflow_db")) as db:
        db.execute(sql_file(__file__, "asset_uris.sql"))


def run_note(site: Site, dag_id: str, run_id: str) -> str | None:
    """A task can write its run's note, and is not told what it would write over."""
    query = "select content from dag_run join dag_run_note on dag_run_id = id where (dag_id, run_id) = (%s, %s)"
    with connect(site.url_of("airflow_db")) as db:
        note: str | None = scalar(db, query, [dag_id, run_id])
    return note


def delete_texts(site: Site, pattern: str) -> None:
    """Delete the runs' notes and the tasks' results that have the pattern."""
    statements = {
        "dag_run_note": "delete from {table} where content ~* {it}",
        "xcom_v1": "delete from {table} where value::text ~* {it}",
        "xcom_v2": "delete from {table} where value::text ~* {it}",
    }
    with connect(site.url_of("airflow_db")) as db:
        for table, statement in statements.items():
            if db.execute(sql(statement, table=Identifier(table), it=pattern)).rowcount:
                db.execute(sql("vacuum full analyze {table}", table=Identifier(table)))


def delete_assets(site: Site, tables: list[str]) -> None:
    query = """
        with gone as (delete from asset where name = any(%s) returning id)
        delete from asset_event where asset_id in (select id from gone)
    """
    with connect(site.url_of("airflow_db")) as db:
        db.execute(query, [[with_schema(table) for table in tables]])

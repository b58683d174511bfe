"""SQL on Airflow's own tables, which it does not promise to keep. Its API cannot rename or delete an Asset."""

from daybook.core.postgres import connect, sql, sql_file
from daybook.core.site import Site
from daybook.ledger.publications import with_schema


def give_assets_their_names_as_uris(site: Site) -> None:
    """Airflow keeps one Asset of a name active for ever, and ignores another of that name with a different URI."""
    with connect(site.url_of("airflow_db")) as db:
        db.execute(sql_file(__file__, "asset_uris.sql"))


def blank_texts(site: Site, pattern: str) -> None:
    """In runs' notes and tasks' results. The pattern's first group is what stands before the text to blank."""
    statement = r"""
        update dag_run_note set content = regexp_replace(content, {pattern}, '\1*', 'gi') where content ~* {pattern};
        delete from xcom where value::text ~* {pattern}
    """
    with connect(site.url_of("airflow_db")) as db:
        if db.execute(sql("select from xcom where value::text ~* {pattern}", pattern=pattern)).rowcount:
            db.execute(sql(statement, pattern=pattern))
            db.execute("vacuum full analyze dag_run_note, xcom")


def delete_assets(site: Site, tables: list[str]) -> None:
    query = """
        with gone as (delete from asset where name = any(%s) returning id)
        delete from asset_event where asset_id in (select id from gone)
    """
    with connect(site.url_of("airflow_db")) as db:
        db.execute(query, [[with_schema(table) for table in tables]])

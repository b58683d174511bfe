"""Searches what a stack has written for the stack's own secrets."""

import psycopg

FOLDERS = (".daybook/logs", ".daybook/airflow/logs", ".daybook/dbt", "dbt_project", "include")


def written_files(live):
    """The content of each log, dbt artifact and project file, by its path."""
    paths = [path for folder in FOLDERS for path in (live.home / folder).rglob("*")]
    return {str(path): path.read_bytes() for path in paths if path.is_file()}


def airflow_tables(live):
    """The rows of each table in Airflow's database, by its name."""
    with psycopg.connect(live.metadata_url, autocommit=True) as db:
        names = [name for (name,) in db.execute("select relname from pg_stat_user_tables")]
        return {name: str(db.execute(f"select t::text from public.{name} t").fetchall()).encode() for name in names}


def leaks(live, places):
    """Each (secret's name, place) where the start of a secret is found."""
    secrets = {name: value[:20].encode() for name, value in live.state.secrets.items() if name != "id"}
    return [(name, place) for name, secret in secrets.items() for place, data in places.items() if secret in data]

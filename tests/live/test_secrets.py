"""Secrets stay out of what the platform writes. conftest.py makes the same search after every live test."""

from tests.support.leaks import airflow_tables, leaks, written_files


def test_no_secret_is_in_a_log_xcom_template_artifact_or_project_file(live):
    live.order(1, 1)
    live.sh("daybook run 2026-03-01")

    files = written_files(live)
    tables = airflow_tables(live)
    assert len(files) > 100
    assert any(b"outcome" in rows for name, rows in tables.items() if name.startswith("xcom"))
    assert leaks(live, files) == []
    assert leaks(live, tables) == []

"""docs/tutorial.md, block by block, and the example of dropped files."""

import json
import re
import shlex

from daybook.postgres import connect
from tests.support.project import ROOT, add_example


def test_the_tutorial_goes_from_another_database_to_a_published_mart(live):
    with connect(live.state.database_url("postgres", "postgres")) as db:
        db.execute("create database library owner shop")
    url = live.state.database_url("shop", "library")
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
    outputs = [live.sh(f"env LIBRARY_URL={url} DAY=2026-03-01 bash -ec {shlex.quote(block)}") for block in blocks]

    assert "password_hash looks like a secret" in outputs[1]
    assert live.read("select * from analytics.fines_by_member order by 1") == [(1, 2, 3.5), (2, 1, 0)]
    assert "Rows: 2 → 1 (0 added, 1 removed, 1 changed)" in outputs[-1]
    assert "Total loans: 3 → 1 (-2)" in outputs[-1]
    assert live.airflow.call("GET", "dags", "library_reconcile")


def test_a_source_is_removed_only_once_no_model_reads_it(live):
    assert "marts/fines_by_member.sql" in live.sh("daybook source remove library", exit_code=2)
    (live.home / "dbt_project/models/marts/fines_by_member.sql").unlink()
    live.sh("daybook source remove library")
    live.sh("daybook run 2026-03-01")
    assert live.read("select to_regclass('analytics.fines_by_member')") == [(None,)]
    assert live.warehouse("select count(*) from raw_library.lending_loans") == [(3,)]


def test_dropped_files_are_read_by_a_task_each(live):
    add_example(live.home, "files")
    live.reparse("bank_daily", lambda tasks: "read_file" in tasks)
    lake = live.store("s3://raw/_drop/payouts/2026-03-01")
    lake.write("a.csv", (ROOT / "examples/files/payouts.csv").read_bytes())
    lake.write("b.jsonl", json.dumps({"payout_id": "19", "amount": 1, "paid_on": None}).encode())
    lake.write("_SUCCESS", b"")
    output = live.sh("daybook run 2026-03-01 --source bank")
    assert output.count("✓ read_file") == 2
    assert live.warehouse("select count(*) from staging.stg_bank__payouts") == [(3,)]


def test_no_secret_is_in_a_log_xcom_template_artifact_or_project_file(live):
    folders = ["logs", "airflow/logs", "dbt", "../dbt_project", "../include"]
    files = [path for folder in folders for path in (live.home / ".daybook" / folder).rglob("*") if path.is_file()]
    tables = [name for (name,) in live.metadata("select relname from pg_stat_user_tables")]
    stored = {table: str(live.metadata(f"select t::text from public.{table} t")).encode() for table in tables}
    haystacks = stored | {str(path): path.read_bytes() for path in files}
    assert len(files) > 100
    assert any(b"outcome" in data for table, data in stored.items() if table.startswith("xcom"))
    secrets = {name: value[:20].encode() for name, value in live.state.secrets.items() if name != "id"}
    assert [
        (name, place) for name, secret in secrets.items() for place, data in haystacks.items() if secret in data
    ] == []

"""docs/tutorial.md, block by block, in a project that has never had the demo."""

import json
import re
import shlex
import subprocess

import pytest

from tests.support.live import Live
from tests.support.project import ROOT, eventually
from tests.support.shop import query

# No other DAG names this Asset, so Airflow first hears of it from the publication.
FOLLOWER = """
from airflow.sdk import Asset, dag, task

@dag(schedule=[Asset.ref(name="analytics.fines_by_member")])
def follower():
    task(lambda: None, task_id="wake")()

follower()
"""


@pytest.mark.long
def test_an_empty_project_reaches_a_published_mart_of_its_own():
    with Live().disposable() as live:
        subprocess.run([live.daybook, "init", live.home, "--empty"], check=True)
        (live.home / "dags" / "follower.py").write_text(FOLLOWER)
        said = live.up(DAYBOOK_START_DATE="2026-03-01")
        assert "There is no source yet" in said
        assert json.loads(live.sh("daybook status --json"))["schedules"]

        query(live.superuser_url, "create database library")
        url = live.state.database_url("postgres", "library")
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.DOTALL)
        commands = [f"env LIBRARY_URL={url} DAY=2026-03-01 bash -ec {shlex.quote(block)}" for block in blocks]
        outputs = [live.sh(command) for command in commands[:2]]
        # The new source's first scheduled run starts at once, and copies nothing.
        eventually(lambda: list(live.airflow.latest_successes("library_daily")))
        assert live.store("s3://raw").etags("library/") == {}
        outputs += [live.sh(command) for command in commands[2:]]
        assert "password_hash looks like a secret" in outputs[1]
        assert live.read("select * from analytics.fines_by_member order by 1") == [(1, 2, 3.5), (2, 1, 0)]
        assert "Rows: 2 → 1 (0 added, 1 removed, 1 changed)" in outputs[-1]
        assert "Total loans: 3 → 1 (-2)" in outputs[-1]
        assert live.airflow.dag("library_reconcile")
        eventually(lambda: list(live.airflow.latest_successes("follower")))

        assert "marts/fines_by_member.sql" in live.sh("daybook source remove library", exit_code=2)
        (live.home / "dbt_project/models/marts/fines_by_member.sql").unlink()
        live.sh("daybook source remove library")
        assert "There is no source yet" in live.sh("daybook status")
        assert live.warehouse("select count(*) from raw_library.lending_loans") == [(3,)]

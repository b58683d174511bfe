"""People with logins of their own."""

import getpass
import subprocess

import psycopg
import pytest

from tests.support.live import bare_environment
from tests.support.project import copy_project
from tests.support.shop import query


@pytest.mark.long
def test_an_analyst_works_in_a_checkout_and_a_schema_of_their_own_and_is_recorded_by_name(live, tmp_path):
    live.order(1, 1, 12)
    live.sh("daybook run 2026-03-01")
    assert "Choose another name" in live.sh("daybook analyst add staging", exit_code=2)
    assert "Airflow has another login" in live.sh("daybook analyst add viewer", exit_code=2)
    live.sh("daybook analyst add ana")
    file = live.home / ".daybook" / "analysts" / "ana.env"
    assert [name for name, secret in live.state.secrets.items() if secret[:20] in file.read_text()] == []

    copy_project(tmp_path)
    (tmp_path / "daybook.yml").write_text((live.home / "daybook.yml").read_text())

    def as_ana(command, exit_code=0):
        shell = ["bash", "-c", f"source {file} && {command}"]
        result = subprocess.run(shell, cwd=tmp_path, env=bare_environment(), capture_output=True, text=True)
        assert result.returncode == exit_code, result.stdout + result.stderr
        return result.stdout + result.stderr

    as_ana("dbt run --select dm_sales")
    url = as_ana("echo $DAYBOOK_ANALYST_URL").strip()
    assert query(url, "select revenue from ana.dm_sales") == [(12,)]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(url, "select email from raw_shop.customers")
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        query(live.env["DAYBOOK_ANALYST_URL"], "select from ana.dm_sales")
    assert "No model differs" in as_ana("daybook diff")
    assert "an analyst has not" in as_ana("daybook status", exit_code=2)
    assert "Ask for the role Operator" in as_ana("daybook run 2026-03-02", exit_code=2)

    live.sh("daybook analyst add ana --operator")
    live.sh("daybook analyst add ana")
    as_ana("daybook run 2026-03-02")
    starters = "select trim(triggering_user_name) from dag_run where dag_id = 'orders_daily' order by id"
    assert live.metadata(starters) == [(getpass.getuser(),), ("ana",)]

    url = as_ana("echo $DAYBOOK_ANALYST_URL").strip()
    live.sh("daybook analyst remove ana")
    with pytest.raises(psycopg.OperationalError):
        query(url, "select 1")
    assert live.airflow.call("GET", "users", "ana", api="/auth/fab/v1") is None
    assert live.warehouse("select count(*) from ana.dm_sales") == [(1,)]

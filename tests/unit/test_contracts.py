"""Run as a module, this writes docs/dags.md."""

import re
from datetime import date

import pytest

from daybook.core.contracts import contract_of, contracted_dags
from daybook.core.errors import Refused
from daybook.core.settings import load_settings
from daybook.orchestration.connections import open_site
from daybook.web.contracts import manual_page
from tests.support.project import ROOT, copy_project

PAGE = ROOT / "docs" / "dags.md"


def contracts(settings=None):
    site = open_site(settings or load_settings(home=ROOT, start_date=date(2026, 1, 1)))
    return {dag: contract_of(site, dag) for dag in contracted_dags(site)}


def own_contract(home, text):
    copy_project(home)
    (home / "include/contracts/mine.yml").write_text(f"owner: me\noutcome: It runs.\n{text}")
    return contracts(load_settings(home=home))["mine"]


def test_the_page_of_dags_is_not_stale():
    assert PAGE.read_text() == manual_page(contracts().values()), "run `make docs`"


def test_the_runbook_has_an_entry_for_each_alert():
    headings = re.findall(r"^## (.+)", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    source = "".join(path.read_text() for path in (ROOT / "include" / "daybook").rglob("*.py"))
    named = set(re.findall(r'"((?:an?|data|the|there|tasks)(?:-[a-z]+){2,})"', source))
    named |= {contract.runbook for contract in contracts().values()}
    assert named == {heading.lower().replace(" ", "-") for heading in headings}


def test_an_environment_changes_settings_and_contracts_without_code(tmp_path, monkeypatch):
    copy_project(tmp_path)
    monkeypatch.setenv("DAYBOOK_HOME", str(tmp_path))
    (tmp_path / "daybook.yml").write_text(
        "start_date: 2026-03-01\nenvironments:\n  dev: {}\n"
        "  prod: {alert_routes: [pager], contracts: {orders_daily: {retries: 9, deadlines: {run_end_minutes: 5}}}}"
    )
    prod = load_settings(environment="prod")
    daily = contracts(prod)["orders_daily"]
    assert (daily.retries, daily.routes(prod)) == (9, ["pager"])
    assert (daily.deadlines.run_end_minutes, daily.deadlines.data_fresh_minutes) == (5, 240)
    assert contracts(load_settings())["orders_daily"].retries == 4
    with pytest.raises(Refused, match="no environment 'prd'"):
        load_settings(environment="prd")


def test_a_contract_of_your_own_needs_three_lines_and_a_daily_one_gets_its_days(tmp_path):
    assert own_contract(tmp_path, "trigger: 0 6 * * *").retries == 2
    assert own_contract(tmp_path, "trigger: business_day").params == ["business_date", "end_date"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("trigger: daily", "trigger: give a cron line"),
        ("trigger: manual\ntables: [dm_sales]", "`tables` goes with `trigger: publication`"),
        ("trigger: manual\nretry: 3", "retry: Extra inputs"),
        ("trigger: manual\ndeadlines: {data_fresh_minutes: 5}", "only a source's DAG can have `data_fresh_minutes`"),
    ],
)
def test_what_a_contract_cannot_honour_is_refused_by_name(tmp_path, text, cause):
    with pytest.raises(Refused, match=f"mine.yml.*{cause}"):
        own_contract(tmp_path, text)


if __name__ == "__main__":
    PAGE.write_text(manual_page(contracts().values()))

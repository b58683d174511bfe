"""Run as a module, this writes docs/dags.md."""

import re
from datetime import date

import pytest

from daybook.contracts import all_contracts, as_page
from daybook.errors import Refused
from daybook.settings import Settings, load_settings
from daybook.sources import load_sources
from tests.support.project import ROOT, copy_project

PAGE = ROOT / "docs" / "dags.md"


def contracts(settings=None):
    settings = settings or Settings(home=ROOT, start_date=date(2026, 1, 1))
    return all_contracts(settings, load_sources(settings))


def test_the_page_of_dags_is_not_stale():
    assert PAGE.read_text() == as_page(contracts()), "run `make docs`"


def test_the_runbook_has_an_entry_for_each_alert():
    headings = re.findall(r"^## (.+)", (ROOT / "docs" / "runbook.md").read_text(), re.MULTILINE)
    source = "".join(path.read_text() for path in (ROOT / "include" / "daybook").rglob("*.py"))
    named = set(re.findall(r'"((?:an?|data|there|tasks)(?:-[a-z]+){2,})"', source))
    named |= {contract.runbook for contract in contracts().values()}
    assert named == {heading.lower().replace(" ", "-") for heading in headings}


def test_an_environment_changes_settings_and_contracts_without_code(tmp_path, monkeypatch):
    copy_project(tmp_path)
    monkeypatch.setenv("DAYBOOK_HOME", str(tmp_path))
    (tmp_path / "daybook.yml").write_text(
        "start_date: 2026-03-01\nenvironments:\n  dev: {}\n"
        "  prod: {alert_routes: [pager], contracts: {orders_daily: {retries: 9, deadlines: {run_end_minutes: 5}}}}"
    )
    prod = load_settings({"environment": "prod"})
    daily = contracts(prod)["orders_daily"]
    assert (daily.retries, daily.routes(prod)) == (9, ["pager"])
    assert (daily.deadlines.run_end_minutes, daily.deadlines.data_fresh_minutes) == (5, 240)
    assert contracts(load_settings({}))["orders_daily"].retries == 4
    with pytest.raises(Refused, match="no environment 'prd'"):
        load_settings({"environment": "prd"})


if __name__ == "__main__":
    PAGE.write_text(as_page(contracts()))

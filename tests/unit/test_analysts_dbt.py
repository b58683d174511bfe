"""The `dbt` of an analyst's shell."""

import json

from daybook.cli.dbt import with_days


def test_the_days_are_added_to_the_variables_that_are_given(monkeypatch, tmp_path):
    (tmp_path / "daybook.yml").write_text("start_date: 2026-03-01")
    monkeypatch.setenv("DAYBOOK_HOME", str(tmp_path))
    *others, variables = with_days(["run", "--vars", "{run_date: 2026-03-02, rate: 2}", "-s", "a"])
    assert others == ["run", "-s", "a", "--vars"]
    assert json.loads(variables) == {"run_date": "2026-03-02", "end_date": "2026-03-02", "rate": 2}
    assert with_days(["--version"]) == ["--version"]

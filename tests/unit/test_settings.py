"""daybook.yml, its environments, variables, and what the stack remembers."""

import pytest

from daybook.core.errors import Refused
from daybook.core.settings import load_settings
from daybook.stack.state import State


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.setenv("DAYBOOK_HOME", str(tmp_path))
    return (tmp_path / "daybook.yml").write_text


def test_an_unquoted_time_is_a_time(write):
    write("start_date: 2026-03-01\nrun_at: 10:30\n")
    assert str(load_settings().run_at) == "10:30:00"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("timezon: UTC", "timezon"), ("timezone: CET", "by place"), ("- a list", "key: value"), ("a: [", "Cannot read")],
)
def test_a_wrong_setting_is_refused_by_name(write, monkeypatch, text, cause):
    monkeypatch.setenv("DAYBOOK_START_DATE", "2026-03-01")
    write(text)
    with pytest.raises(Refused, match=cause):
        load_settings()


def test_a_variable_beats_the_environment_which_beats_the_file_which_beats_the_stack(write, monkeypatch):
    write("workers: 3\nkeep_days: 3\ncatch_up_days: 3\nenvironments: {dev: {workers: 4, keep_days: 4}}")
    monkeypatch.setenv("DAYBOOK_DEFAULTS", '{"start_date": "2026-03-01", "catch_up_days": "2"}')
    monkeypatch.setenv("DAYBOOK_WORKERS", "5")
    settings = load_settings()
    assert (settings.workers, settings.keep_days, settings.catch_up_days) == (5, 4, 3)
    assert str(settings.start_date) == "2026-03-01"


def test_a_list_or_a_mapping_in_a_variable_is_yaml_and_replaces_the_files(write, monkeypatch):
    write("start_date: 2026-03-01\nalert_routes: [old]\nairflow: {core.parallelism: 2}")
    monkeypatch.setenv("DAYBOOK_ALERT_ROUTES", "[on, off]")
    monkeypatch.setenv("DAYBOOK_AIRFLOW", "{api.workers: 3}")
    settings = load_settings()
    assert settings.alert_routes == ["on", "off"]
    assert settings.airflow == {"api.workers": "3"}


def test_an_override_is_remembered_until_it_is_emptied(write, monkeypatch):
    write("")
    monkeypatch.setenv("DAYBOOK_TIMEZONE", "Asia/Tokyo")
    state = State()
    state.remember(demo=None)
    monkeypatch.delenv("DAYBOOK_TIMEZONE")
    assert state.remember(demo=None).timezone.key == "Asia/Tokyo"
    monkeypatch.setenv("DAYBOOK_TIMEZONE", "")
    assert state.remember(demo=None).timezone.key == "UTC"


@pytest.mark.parametrize(
    ("demo", "text", "schedules"),
    [(None, "", True), (False, "", False), (False, "schedules: true", True), (True, "schedules: false", False)],
)
def test_schedules_run_unless_someone_asked_for_idle_ones(write, demo, text, schedules):
    write(text)
    state = State()
    state.remember(demo)
    assert state.remember(demo=None).schedules == schedules

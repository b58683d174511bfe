"""`daybook init`, and what `daybook upgrade` does to a project's files."""

import re
import shutil

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from daybook.cli.main import create_app
from daybook.core.errors import Refused
from daybook.operations.project import template
from daybook.operations.project.merge import merge
from daybook.operations.project.upgrade import require_current, upgrade_files
from include.shop.extension import FILES
from tests.support import releases
from tests.support.project import ROOT


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def append(path, text):
    path.write_text(path.read_text() + text)


@pytest.fixture
def old(tmp_path):
    releases.init_project("0.1.0", tmp_path / "old")
    return tmp_path / "old"


def test_the_version_is_that_of_the_projects_files():
    printed = CliRunner().invoke(create_app([]), ["--version"]).output
    assert printed == f"daybook {(ROOT / template.VERSION_FILE).read_text()}"


def test_an_empty_project_has_no_trace_of_the_demo_and_no_macro(tmp_path):
    template.create_project(tmp_path, with_demo=False)
    files = {name: data for name, data in contents(tmp_path).items() if not name.startswith("docs/")}
    assert "dags/daily.py" in files
    assert [name for name, data in files.items() if re.search(rb"(?i)shop|cfo|orders|macro \w+\(", data)] == []
    require_current(tmp_path)


def test_a_folder_that_holds_anything_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(Refused, match="not an empty folder"):
        template.create_project(tmp_path, with_demo=True)


@pytest.mark.parametrize("release", releases.COMMITS)
def test_a_releases_archive_holds_its_files_as_they_were(tmp_path, release):
    releases.check_out(release, tmp_path / "commit")
    releases.init_project(release, tmp_path / "project")
    assert contents(tmp_path / "project").items() <= contents(tmp_path / "commit").items()


def test_an_unedited_project_becomes_a_new_one(old, tmp_path):
    with pytest.raises(Refused, match="daybook upgrade"):
        require_current(old)
    upgrade_files(old)
    template.create_project(tmp_path / "new", with_demo=True)
    assert contents(old) == contents(tmp_path / "new")
    assert upgrade_files(old) == []


def test_edits_are_kept_and_deleted_files_stay_deleted(old):
    append(old / "dbt_project/dbt_project.yml", "\nvars:\n  vat: 0.2\n")
    append(old / "dags/daily.py", "# Reviewed in March.\n")
    append(old / "dbt_project/macros/business_date.sql", "\n{% macro vat() %}0.2{% endmacro %}\n")
    append(old / "include/sources/shop.yml", "# Ours.\n")
    (old / "dags/reconcile.py").unlink()
    upgrade_files(old)
    require_current(old)

    def released(name):
        return (ROOT / name).read_text()

    assert (old / "dbt_project/dbt_project.yml").read_text() == (
        released("dbt_project/dbt_project.yml") + "\nvars:\n  vat: 0.2\n"
    )
    assert (old / "dags/daily.py").read_text() == released("dags/daily.py") + "# Reviewed in March.\n"
    assert contents(old / "dbt_project/macros") == {"business_date.sql": b"{% macro vat() %}0.2{% endmacro %}\n"}
    assert (old / "include/sources/shop.yml").read_text().endswith("# Ours.\n")
    assert not (old / "dags/reconcile.py").exists()


def test_an_edit_that_cannot_be_merged_is_kept_and_named_until_it_is_settled(old):
    dag = old / "dags/daily.py"
    mine = dag.read_text().replace("audit() >> publish()", "audit() >> publish() >> tell_finance()")
    dag.write_text(mine)
    upgrade_files(old)
    assert dag.read_text() == mine
    with pytest.raises(Refused, match=r"Copy your edits of dags/daily\.py into dags/daily\.py\.new"):
        require_current(old)
    shutil.move(old / "dags/daily.py.new", dag)
    require_current(old)


def test_an_edited_macro_of_daybooks_is_kept_and_named(old):
    macro = old / "dbt_project/macros/business_date.sql"
    macro.write_text(macro.read_text().replace(")::date", " - interval '4 hours')::date"))
    upgrade_files(old)
    assert "4 hours" in macro.read_text()
    with pytest.raises(Refused, match=r"macros/business_date\.sql defines business_date"):
        require_current(old)


def test_a_project_without_the_demo_does_not_get_it_back(old):
    for name in FILES:
        (old / name).unlink(missing_ok=True)
    upgrade_files(old)
    assert [name for name in FILES if (old / name).exists()] == []


def test_a_project_of_a_later_release_is_refused(old):
    (old / template.VERSION_FILE).write_text("9.0.0\n")
    with pytest.raises(Refused, match=r"9\.0\.0"):
        upgrade_files(old)


@seed(1)
@settings(max_examples=100, database=None)
@given(st.lists(st.sampled_from(["same", "mine", "theirs"]), min_size=1, max_size=12))
def test_edits_of_different_lines_are_all_merged(editors):
    def text(*active):
        lines = [f"{number} by {editor if editor in active else 'nobody'}\n" for number, editor in enumerate(editors)]
        return "".join(lines).encode()

    assert merge(text(), text("mine"), text("theirs")) == text("mine", "theirs")

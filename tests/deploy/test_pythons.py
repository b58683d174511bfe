"""`make up` in a fresh clone, on a machine whose only Python is too new. The other tests run on the oldest."""

import shutil
import subprocess

import pytest

from daybook.stack import programs
from tests.support.live import Live
from tests.support.project import ROOT

pytestmark = pytest.mark.deploy


def test_make_up_fetches_the_newest_python_that_works_and_publishes_the_demo(tmp_path):
    tools = programs.install(tmp_path, ["python=3.14", "pip"])
    for program in ("make", "sh", "git", "touch", "uname"):
        (tools / program).symlink_to(shutil.which(program))
    live = Live()
    live.daybook = live.home / ".daybook" / "venv" / "bin" / "daybook"
    subprocess.run(["git", "clone", "--quiet", ROOT, live.home], check=True)
    with live.disposable():
        assert "Fetching one" in live.start_with(["make", "up"], PATH=str(tools))
        assert live.sh("python --version").startswith("Python 3.13.")
        assert live.read("select count(*) > 10000 from analytics.fct_orders") == [(True,)]
        assert "ERROR=0" in live.sh("dbt build --select dm_sales")


def test_the_workflows_pass_actionlint():
    tools = programs.install(ROOT / ".daybook" / "tools", ["actionlint"])
    assert subprocess.run([tools / "actionlint", *ROOT.glob(".github/workflows/*.yml")], check=False).returncode == 0

"""The installed package, outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.live import Live
from tests.support.project import ROOT, remove, scratch_folder

pytestmark = pytest.mark.deploy
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_publishes_the_demo(origin, tmp_path):
    package = f"daybook @ git+{ROOT.as_uri()}"
    if origin == "wheel":
        subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    subprocess.run([UV, "venv", "--quiet", "--python", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", tmp_path / "venv", package], check=True)

    live = Live(scratch_folder(), tmp_path / "venv" / "bin" / "daybook")
    subprocess.run([live.daybook, "init", live.home], check=True)
    try:
        assert "report.html" in live.up()
        assert live.read(
            "select count(distinct business_date) from analytics.dm_sales where business_date >= current_date - 90"
        ) == [(90,)]
    finally:
        live.down()
        remove(live.home)

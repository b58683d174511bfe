"""What a fresh machine can install."""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from daybook.core import extras
from tests.support.project import ROOT
from tools import create_venv

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
ENDS = [create_venv.VERSIONS[0], create_venv.VERSIONS[-1]]


@pytest.mark.parametrize("python", ENDS)
@pytest.mark.parametrize("platform", ["x86_64-manylinux_2_34", "aarch64-manylinux_2_34", "aarch64-apple-darwin"])
def test_the_lock_has_a_wheel_for_everything(platform, python, tmp_path):
    uv = Path(sys.executable).with_name("uv")
    command = [uv, "pip", "install", "--dry-run", "--no-deps", f"--target={tmp_path}", "--only-binary=:all:"]
    options = [f"--python={sys.executable}", f"--python-platform={platform}", f"--python-version={python}"]
    result = subprocess.run([*command, *options, "-r", ROOT / "requirements.lock"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_make_picks_the_pythons_that_the_package_claims():
    newest, oldest = ENDS
    assert PROJECT["requires-python"] == f">={oldest},<3.{int(newest[2:]) + 1}"


def test_without_its_extras_the_engine_imports_and_names_what_is_missing():
    assert extras.EXTRAS.keys() == PROJECT["optional-dependencies"].keys() - {"dev"}
    hidden = [module for _, module in extras.EXTRAS.values()] + ["rattler"]
    code = f"""
import sys
sys.modules.update(dict.fromkeys({hidden}))
import daybook.cli.main, daybook.extract.daily, daybook.operations.onboarding.sources, daybook.stack.local
daybook.operations.onboarding.sources.survey("app", "mysql://nowhere", [], set())
"""
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert re.search(r"Refused: MySQL needs the extra `mysql`.*pip install", said), said

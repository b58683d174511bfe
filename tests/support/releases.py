"""Earlier releases of Daybook, taken from the repository's history."""

import io
import platform
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.project import ROOT

COMMITS = {"0.1.0": "aaeaf60"}


def check_out(release, folder):
    result = subprocess.run(["git", "archive", COMMITS[release]], cwd=ROOT, capture_output=True, check=False)
    if result.returncode:
        pytest.skip(f"this copy of the repository lacks the commit of {release}")
    with tarfile.open(fileobj=io.BytesIO(result.stdout)) as archive:
        archive.extractall(folder, filter="data")


def install_what_it_lacks(folder):
    """So that this Python can run 0.1.0 from that folder."""
    if platform.machine() == "aarch64":
        pytest.skip("0.1.0 needs pgpq, which has no wheel for Linux on Arm")
    uv = Path(sys.executable).with_name("uv")
    options = ["--quiet", "--no-deps", f"--python={sys.executable}", f"--target={folder}"]
    subprocess.run([uv, "pip", "install", *options, "pgpq==0.12.0"], check=True)


def pull(release, folder):
    """Turn a copy of that release into this working tree, as `git pull` would. Other files stay."""
    for name in _git("ls-tree", "-r", "--name-only", COMMITS[release]):
        (folder / name).unlink()
    for name in _git("ls-files", "--cached", "--others", "--exclude-standard"):
        if (ROOT / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)


def _git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, text=True).splitlines()


def init_project(release, folder):
    """What that release's `daybook init` wrote."""
    with tarfile.open(ROOT / "releases" / f"{release}.tar.gz") as archive:
        archive.extractall(folder, filter="data")

"""Makes a virtual environment with uv in it, on a Python that Daybook runs on. Any Python from 3.9 can run this."""

import shutil
import subprocess
import sys
from pathlib import Path

VERSIONS = ("3.13", "3.12", "3.11")
UV = "uv==0.14.0"
FITS = f"import sys, ensurepip; sys.exit('%d.%d' % sys.version_info[:2] not in {VERSIONS})"
FETCH = """
import asyncio, os, sys, rattler

async def fetch(version, prefix):
    wanted = [f"python {version}.*", "python-gil", "pip"]
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)

asyncio.run(fetch(*sys.argv[1:]))
os._exit(0)  # its threads may crash an interpreter that is shutting down
"""


def fits(python: str) -> bool:
    return bool(shutil.which(python)) and not subprocess.run([python, "-c", FITS], capture_output=True).returncode


def create(python: str, venv: Path, package: str) -> None:
    subprocess.run([python, "-m", "venv", "--clear", venv], check=True)
    subprocess.run([venv / "bin" / "pip", "install", "--quiet", "--disable-pip-version-check", package], check=True)


def fetch(venv: Path, prefix: Path) -> None:
    """From conda-forge, as Postgres and SeaweedFS are."""
    print(f"This machine has none of the Pythons {', '.join(VERSIONS)}. Fetching one into {prefix}", flush=True)
    create(sys.executable, venv, "py-rattler")
    subprocess.run([venv / "bin" / "python", "-c", FETCH, VERSIONS[0], prefix], check=True)


def main(venv: Path) -> None:
    if (venv / "bin" / "uv").exists() and fits(str(venv / "bin" / "python")):
        return
    fetched = venv.resolve().with_name("python") / "bin" / "python"
    candidates = [sys.executable, *(f"python{version}" for version in VERSIONS), str(fetched)]
    python = next(filter(fits, candidates), None)
    if not python:
        fetch(venv, fetched.parents[1])
    print(f"Creating a Python environment in {venv}", flush=True)
    create(python or str(fetched), venv, UV)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except subprocess.CalledProcessError:
        sys.exit(
            f"No Python environment could be made. Install Python {VERSIONS[0]} with its venv module, and try again."
        )

"""Postgres and SeaweedFS: installed from conda-forge, and laid out on disk."""

import asyncio
import os
import pwd
import shutil
import stat
import subprocess
from pathlib import Path

from daybook.core.errors import DaybookError
from daybook.core.settings import state_dir
from daybook.stack.state import State, write_private

PACKAGES = ["postgresql=18", "seaweedfs=4.18"]
BROKER = "valkey-server"
# Postgres refuses to run as root.
POSTGRES_USER = "nobody" if os.geteuid() == 0 else None


def services_dir(state: State) -> Path:
    """The folder of the programs and Postgres's data. Under root, one that POSTGRES_USER can reach."""
    folder = state_dir() / "services"
    if not folder.exists():
        state_dir().mkdir(parents=True, exist_ok=True)
        is_reachable = all(parent.stat().st_mode & stat.S_IXOTH for parent in folder.parents)
        if POSTGRES_USER and not is_reachable:
            outside = Path("/var/lib/daybook") / state.secret("id")[:16]
            outside.mkdir(parents=True, exist_ok=True)
            folder.symlink_to(outside)
        else:
            folder.mkdir()
    return folder.resolve()


def install(folder: Path, packages: list[str]) -> Path:
    """Install the programs once, and return the folder that holds them."""
    prefix = folder / "programs"
    stamp = prefix / ".installed"
    if not stamp.exists() or not set(packages) <= set(stamp.read_text().split()):
        asyncio.run(_install(prefix, packages))
        stamp.write_text(" ".join(packages))
    return prefix / "bin"


async def _install(prefix: Path, packages: list[str]) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


def create_cluster(programs: Path, data: Path, password: str) -> None:
    if data.exists():
        return
    draft = data.with_name(f"{data.name}.new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(mode=0o700)
    password_file = data.with_name("password")
    write_private(password_file, password)
    if POSTGRES_USER:
        for path in (draft, password_file):
            os.chown(path, pwd.getpwnam(POSTGRES_USER).pw_uid, -1)
    options = ["--username=postgres", f"--pwfile={password_file}", "--auth=scram-sha-256", "--locale=C", "-EUTF8"]
    result = subprocess.run(
        [programs / "initdb", *options, draft], user=POSTGRES_USER, cwd="/", capture_output=True, text=True
    )
    password_file.unlink()
    if result.returncode:
        raise DaybookError(f"postgres could not create its data folder:\n{result.stderr}")
    draft.rename(data)

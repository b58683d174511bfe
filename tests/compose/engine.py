"""Runs a command beside a Docker engine: the user's own, or else one that it starts from Debian's packages.

That one has a network, a socket and a data folder of its own, so the machine's are untouched. It reaches no registry,
and gets stand-ins for the base images.
"""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from daybook.stack import programs
from tests.compose import stand_ins
from tests.support.project import ROOT, eventually, scratch_folder

# Kept between runs, with the engine's images and layers.
FOLDER = ROOT / ".daybook" / "engine"
UNPACKED = ["docker.io", "containerd", "runc", "tini"]
INSTALLED = ["iptables", "iproute2", "debootstrap"]


def answers():
    return bool(shutil.which("docker")) and not subprocess.run(["docker", "info"], capture_output=True).returncode


def install():
    """The engine's own packages are only unpacked, so that no service starts."""
    if not (FOLDER / "root").exists():
        (FOLDER / "debs").mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "update", "-qq"], check=False)
        subprocess.run(["apt-get", "install", "-y", "-qq", *INSTALLED], check=True)
        subprocess.run(["apt-get", "download", "-qq", *UNPACKED], cwd=FOLDER / "debs", check=True)
        for package in FOLDER.glob("debs/*.deb"):
            subprocess.run(["dpkg", "-x", package, FOLDER / "root"], check=True)
    link(FOLDER / "root/usr/bin/docker-init", "tini-static")
    binaries = programs.install(FOLDER / "compose", ["docker-compose"])
    link(FOLDER / "config/cli-plugins/docker-compose", binaries / "docker-compose")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


@contextmanager
def own_engine():
    """Gives the start of a command that runs in the engine's network."""
    install()
    sockets = scratch_folder()
    os.environ.update(
        PATH=f"{FOLDER}/root/usr/bin:{FOLDER}/root/usr/sbin:{os.environ['PATH']}",
        DOCKER_HOST=f"unix://{sockets}/docker.sock",
        DOCKER_CONFIG=str(FOLDER / "config"),
        DOCKER_BUILDKIT="0",
    )
    options = [
        f"--data-root={FOLDER}/data",
        f"--exec-root={sockets}/exec",
        f"--pidfile={sockets}/pid",
        "--group=nogroup",
    ]
    start = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec dockerd "$@"', "sh"]
    with (FOLDER / "dockerd.log").open("w") as log:
        engine = subprocess.Popen([*start, f"--host={os.environ['DOCKER_HOST']}", *options], stdout=log, stderr=log)
    try:
        eventually(lambda: engine.poll() is not None or answers())
        if engine.returncode is not None:
            sys.exit(f"The Docker engine did not start. See {FOLDER}/dockerd.log.")
        stand_ins.provide(FOLDER / "images")
        yield ["nsenter", f"--net=/proc/{engine.pid}/ns/net"]
    finally:
        engine.terminate()
        engine.wait()
        subprocess.run(["umount", "--quiet", sockets / "exec/netns/default"], check=False)
        shutil.rmtree(sockets, ignore_errors=True)


def main(command):
    if answers():
        return subprocess.call(command)
    if os.geteuid() or not Path("/etc/debian_version").exists():
        sys.exit("No Docker engine answers. Start yours, or run this as root on Debian, where it starts its own.")
    with own_engine() as in_its_network:
        return subprocess.call([*in_its_network, *command])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
